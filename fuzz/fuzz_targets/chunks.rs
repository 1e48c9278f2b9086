#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| mcp_header_guard_fuzz::chunks(data));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], len: usize, max_len: usize, seed: u32| {
    mcp_header_guard_fuzz::input::mutate(data, len, max_len, seed)
});
