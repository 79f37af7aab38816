//! Makes the C allocator give the memory of large messages back to the system.

/// Once glibc has freed a large block, it takes later ones from each thread's own heap and keeps them there. A process
/// would then hold several times the memory budget. A fixed threshold turns that off.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "`mallopt` is a C function")]
pub(super) fn release_large_blocks() {
    const LARGE_BYTES: libc::c_int = 1 << 20;
    // SAFETY: `mallopt` takes only integers, and changes the allocator's settings under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE_BYTES);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(super) fn release_large_blocks() {}
