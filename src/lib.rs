//! Checks that the headers of an MCP request tell the truth about its body.

#![no_std]
