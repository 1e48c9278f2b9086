#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| mcp_header_guard_fuzz::c_abi(data));
