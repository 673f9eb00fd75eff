use super::check;

#[test]
fn bundler() {
    let gemfile = "source \"https://example.com\"\ngem \"pad\", \"~> «1.2¦1.3»\", require: false\ngem 'top'\n";
    let lock = "GEM
  remote: https://example.com/
  specs:
    pad («1.2¦1.3»)
    pad («1.2¦1.3»-x86_64-linux«¦-gnu»)
    top (3.0.0)
      pad (>= 1.0, < 1.4)

DEPENDENCIES
  pad (~> «1.2¦1.3»)
  top

CHECKSUMS
  pad («1.2¦1.3») sha256=«aa¦bb»
  top (3.0.0) sha256=cc

BUNDLED WITH
   2.6.1
";
    #[rustfmt::skip]
    check(&[("Gemfile", gemfile), ("Gemfile.lock", lock)], "pad 1.2 1.3", &[
        ("require: false", "git: \"https://example.org/pad\"", "this line changes"),
        ("gem 'top'", "gem 'top'\ngem 'new'", "`new` is a new package"),
        ("gem 'top'", "gem 'top'\nFile.delete('a')", "this line changes"),
        ("source \"https://example.com\"\n", "", "this line changes"),
        ("~> 1.3\"", "~> 1.3#{exit}\"", "no plain bump"),
        ("1.3", "1.4", "`pad` is locked at something else"),
        ("1.3", "1.3.beta", "pre-release"),
        ("remote: https://example.com/", "remote: https://example.org/", "another registry"),
        ("sha256=cc", "sha256=dd", "`top` has a new hash"),
        (" sha256=bb", "", "`pad` loses a hash"),
        ("  top\n", "  top!\n", "`top` changes its `source`"),
    ]);
}

#[test]
fn composer() {
    let manifest = r#"{"require": {"php": "^8.2", "acme/pad": "^«1.2.3¦1.3.0»"}, "config": {"allow-plugins": {}}}"#;
    let lock = r#"{"content-hash": "«aa¦bb»", "packages": [
  {"name": "acme/pad", "version": "v«1.2.3¦1.3.0»", "type": "library", "time": "«2025¦2026»",
   "source": {"type": "git", "url": "https://example.com/acme/pad.git", "reference": "«0¦1»123456789abcdef0123456789abcdef01234567"},
   "dist": {"type": "zip", "url": "https://example.com/acme/pad/zip/«0¦1»123456789abcdef0123456789abcdef01234567", "reference": "«0¦1»123456789abcdef0123456789abcdef01234567", "shasum": ""},
   "require": {"php": ">=8.«0¦1»"}},
  {"name": "acme/top", "version": "3.0.0", "autoload": {"files": []},
   "dist": {"type": "zip", "url": "https://example.com/top.zip", "reference": "cc"}}
], "platform-dev": «[]¦{}»}"#;
    #[rustfmt::skip]
    check(&[("composer.json", manifest), ("composer.lock", lock)], "acme/pad 1.2.3 1.3.0", &[
        ("^8.2", "^8.3", "`require.php` changes"),
        ("\"allow-plugins\": {}", "\"allow-plugins\": true", "`config.allow-plugins` changes"),
        ("acme/pad/zip", "other/pad/zip", "`acme/pad` comes from another"),
        ("zip/1123", "zip/2123", "`acme/pad` comes from another"),
        ("\"library\"", "\"composer-plugin\"", "`acme/pad` changes its `type`"),
        ("v1.3.0", "dev-main", "no plain bump"),
        ("\"cc\"", "\"dd\"", "`acme/top` has a new hash"),
        ("\"files\": []", "\"files\": [\"a.php\"]", "`acme/top` changes its `autoload.files`"),
    ]);
}
