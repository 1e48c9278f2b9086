//! Compiles the glue to simdjson, which `./build` has installed.

fn main() {
    println!("cargo::rerun-if-changed=src/simdjson.cpp");
    println!("cargo::rerun-if-env-changed=SIMDJSON_PREFIX");
    let prefix = std::env::var("SIMDJSON_PREFIX").expect("build with ./build");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .define("NDEBUG", None)
        .flag("-march=native")
        .include(format!("{prefix}/include"))
        .file("src/simdjson.cpp")
        .compile("glue");
    println!("cargo::rustc-link-search={prefix}/lib");
    println!("cargo::rustc-link-lib=simdjson");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
}
