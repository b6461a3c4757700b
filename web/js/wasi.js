// As much of WASI as libc needs here: an empty environment, and output that goes to `print`.
async function instantiate(bytes, imports, print) {
  const module = await WebAssembly.compile(bytes);
  const memory = () => new DataView(instance.exports.memory.buffer);
  const syscalls = {
    environ_sizes_get(count, size) {
      memory().setUint32(count, 0, true);
      memory().setUint32(size, 0, true);
      return 0;
    },
    fd_write(file, iovecs, count, written) {
      let total = 0;
      for (let i = 0; i < count; i++) {
        const [start, size] = new Uint32Array(memory().buffer, iovecs + 8 * i, 2);
        print(new TextDecoder().decode(new Uint8Array(memory().buffer, start, size)));
        total += size;
      }
      memory().setUint32(written, total, true);
      return 0;
    },
    proc_exit(status) {
      throw new Error(`exit status ${status}`);
    },
  };
  const ENOSYS = 52;
  const wasi = new Proxy(syscalls, { get: (implemented, name) => implemented[name] ?? (() => ENOSYS) });
  const instance = await WebAssembly.instantiate(module, { ...imports, wasi_snapshot_preview1: wasi });
  return instance.exports;
}
