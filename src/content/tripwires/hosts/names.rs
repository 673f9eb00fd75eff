//! Finds the names of hosts in text.

use crate::base::text::listed;

const SCHEMES: &str = "http https ws wss ftp ftps sftp ssh git grpc grpcs tcp udp tls smtp smtps \
    ldap ldaps amqp amqps mqtt mqtts nats redis rediss postgres postgresql mysql mongodb srv";

/// Without a scheme, only a port or one of these endings tells a host from a property or a file.
const ENDINGS: &str = "com net org io co ai dev app cloud xyz biz ru cn de uk eu invalid";

/// After these, a number is a line and no port.
const CODE: &str = "js jsx ts tsx py rb go rs php java kt cs c";

const LONGEST_NAME: usize = 253;

/// For each address with a scheme, where the scheme starts and the host in lower case.
pub fn in_addresses(text: &[u8]) -> impl Iterator<Item = (usize, String)> {
    memchr::memmem::find_iter(text, "://").filter_map(|at| {
        let letters = text[..at].iter().rev().take(12).take_while(|it| it.is_ascii_alphabetic());
        let start = at - letters.count();
        let scheme = String::from_utf8_lossy(&text[start..at]).to_ascii_lowercase();
        let rest = &text[at + 3..text.len().min(at + 2 * LONGEST_NAME)];
        let authority =
            rest.split(|it| it.is_ascii_whitespace() || b"/\\\"'`<>?,;".contains(it)).next()?;
        // Neither a `${hole}` nor what comes before a password's `@` is part of the name.
        let outside = authority.rsplit(|it| *it == b'}');
        let outside = outside.filter_map(|piece| piece.split(|it| *it == b'{').next());
        let mut pieces = outside.flat_map(|piece| piece.rsplit(|it| *it == b'@'));
        let name = pieces.find(|piece| piece.contains(&b'.'))?;
        let name = name.strip_prefix(b"%s").or(name.strip_prefix(b"*")).unwrap_or(name);
        let length = name.iter().take_while(|it| is_in_host(**it)).count();
        Some((start, host(&name[..length]).filter(|_| listed(SCHEMES, &scheme))?))
    })
}

/// For each name or IP address that has no scheme, where it starts and the host.
pub fn bare(text: &[u8]) -> impl Iterator<Item = (usize, String)> {
    let mut done = 0;
    memchr::memchr_iter(b'.', text).filter_map(move |dot| {
        if dot < done {
            return None;
        }
        let start = dot - text[done..dot].iter().rev().take_while(|it| is_in_host(**it)).count();
        done = dot + text[dot..].iter().take_while(|it| is_in_host(**it)).count();
        let name = text[start..done].strip_suffix(b".").unwrap_or(&text[start..done]);
        let ending = str::from_utf8(name.rsplit(|it| *it == b'.').next()?).ok()?;
        let is_number = ending.starts_with(|c: char| c.is_ascii_digit());
        let has_port = matches!(text[done..], [b':', b'0'..=b'9', ..]) && !listed(CODE, ending);
        (is_number || has_port || listed(ENDINGS, ending)).then(|| Some((start, host(name)?)))?
    })
}

fn is_in_host(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'-' || !byte.is_ascii()
}

fn host(name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name).ok()?.trim_matches(['.', '-']).to_lowercase();
    let name = name.strip_prefix("www.").unwrap_or(&name);
    let (_, ending) = name.rsplit_once('.')?;
    let is_name = ending.len() > 1 && ending.starts_with(char::is_alphabetic);
    let is_host = is_name || name.parse::<std::net::Ipv4Addr>().is_ok();
    (is_host && name.len() <= LONGEST_NAME).then(|| name.to_owned())
}

/// It is an example, names a format, or lies within the machine or its network.
pub fn leads_nowhere(host: &str) -> bool {
    const RESERVED: &str = "example test localhost local internal lan home localdomain svc tld";
    const EXAMPLES: &str =
        "example domain yourdomain your-domain mydomain my-domain yoursite mysite";
    const FORMATS: &str = "w3.org json-schema.org schema.org purl.org xmlsoap.org \
        openxmlformats.org schemas.microsoft.com schemas.android.com ns.adobe.com spdx.org xml.org \
        xmlpull.org java.sun.com xmlns.jcp.org";
    if let Ok(address) = host.parse::<std::net::Ipv4Addr>() {
        let is_mask = matches!(address.octets()[0], 0 | 255);
        return address.is_loopback() || address.is_private() || is_mask;
    }
    let mut labels = host.rsplit('.');
    let (ending, domain) = (labels.next().unwrap_or_default(), labels.next().unwrap_or_default());
    let parents = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
    listed(RESERVED, ending)
        || listed(EXAMPLES, domain) && listed("com org net", ending)
        || parents.chain([host]).any(|name| listed(FORMATS, name))
}
