//! Prints the C header. To renew the committed one, send the output to include/mcp_header_guard.h.

fn main() -> Result<(), cbindgen::Error> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).expect("cbindgen.toml");
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(folder.join("../src/lib.rs"));
    builder.generate()?.write(std::io::stdout());
    Ok(())
}
