//! Detached SSH signatures, as `ssh-keygen -Y sign -n charter` makes them.

use std::path::{Path, PathBuf};

use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use super::disk::read_if_present;
use crate::base::{Context, Error, Result, limits, text};

pub const NAMESPACE: &str = "charter";

pub struct SigningKey(PrivateKey);

impl SigningKey {
    /// It signs once on trial, so that a key that cannot fails before any work is done.
    pub fn read(path: &Path) -> Result<Self> {
        const REMEDY: &str =
            "make one with `ssh-keygen -t ed25519 -N '' -f KEY`, and give the file without `.pub`";
        // A variable that is not of the type File puts the key itself here, and errors are logged.
        let name = path.to_string_lossy();
        if name.contains("PRIVATE KEY") || name.contains('\n') || name.len() > 300 && !path.exists()
        {
            return Err(Error::new("`--sign-key` was given a key, not the name of a file")
                .remedy("name a file; in CI, give the variable the type File"));
        }
        let bytes = text::read_file(path, limits::YAML_FILE)?;
        let key = match PrivateKey::from_openssh(armour(&bytes)).map(Self) {
            Err(_) => Err(Error::new("it is not an OpenSSH private key")),
            Ok(key) if key.0.is_encrypted() => Err(Error::new("the key has a passphrase")),
            Ok(key) if key.sign(b"").is_err() => Err(Error::new(format_args!(
                "charter signs with Ed25519 and ECDSA P-256 keys, and this is `{}`",
                key.0.algorithm()
            ))),
            Ok(key) => Ok(key),
        };
        key.map_err(|error| error.in_file(name).remedy(REMEDY))
    }

    pub fn is_pair_of(&self, public: &PublicKey) -> bool {
        self.0.public_key().key_data() == public.key_data()
    }

    /// Both algorithms are deterministic, so the same record gets the same signature.
    pub fn sign(&self, record: &[u8]) -> Result<String> {
        (self.0.sign(NAMESPACE, HashAlg::Sha512, record))
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .context("cannot sign the record")
    }
}

pub fn path_beside(record: &Path) -> PathBuf {
    record.with_added_extension("sig")
}

/// Two files cannot be replaced in one step. So a new signature waits here while the record is
/// replaced, and whenever the writer is stopped, one of the two fits the record.
pub fn pending_path(record: &Path) -> PathBuf {
    path_beside(record).with_added_extension("new")
}

/// Who vouches for a record. A key is given by its fingerprint.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signer {
    /// The signature is not of the record, for this reason.
    Broken(String),
    NotAllowed {
        key: String,
    },
    Nobody,
    /// There is no list of keys to hold it against.
    Unchecked {
        key: String,
    },
    Allowed {
        name: String,
        key: String,
    },
}

/// What is beside a record.
pub enum Signed {
    No,
    By(PublicKey),
    /// A signature that is not of these bytes.
    Broken(Error),
}

impl Signed {
    pub fn read(path: &Path, record: &[u8]) -> Result<Self> {
        let settled = Self::in_file(&path_beside(path), record)?;
        if matches!(settled, Self::By(_)) {
            return Ok(settled);
        }
        Ok(match Self::in_file(&pending_path(path), record)? {
            pending @ Self::By(_) => pending,
            _ => settled,
        })
    }

    pub fn in_file(signature: &Path, record: &[u8]) -> Result<Self> {
        let read =
            |signature: Vec<u8>| signer(record, &signature).map_or_else(Self::Broken, Self::By);
        Ok(read_if_present(signature)?.map_or(Self::No, read))
    }
}

/// The key that made the signature, if it is one of these very bytes.
fn signer(record: &[u8], signature: &[u8]) -> Result<PublicKey> {
    let signature = SshSig::from_pem(armour(signature))
        .map_err(|_| Error::new("its `.sig` file is not an SSH signature"))?;
    let key = PublicKey::from(signature.public_key().clone());
    match key.verify(NAMESPACE, record, &signature) {
        Ok(()) => Ok(key),
        Err(ssh_key::Error::Namespace) => Err(Error::new(format_args!(
            "it was signed for `{}`, not for `{NAMESPACE}`",
            signature.namespace()
        ))),
        Err(_) => Err(Error::new(format_args!(
            "the signature is not of these bytes, or charter cannot check `{}`",
            key.algorithm()
        ))),
    }
}

/// Pasting a key into a form adds blank lines and indentation, and drops the last line feed.
fn armour(bytes: &[u8]) -> String {
    let text = text::decode(bytes);
    let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}
