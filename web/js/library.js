// Wraps each export of glue/ as a method that returns its emitted values as an object, or throws
// its error. String and byte array arguments are copied into the module for the call.
class LibraryError extends Error {}

function decompressBase64(base64) {
  const packed = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function loadLibrary(base64) {
  let result;
  const createView = (Type, address, count) => new Type(wasm.memory.buffer, address >>> 0, count);
  const readString = (address) => {
    const rest = createView(Uint8Array, address);
    return new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)));
  };
  const callbacks = {
    emit_number: (name, number) => (result[readString(name)] = number),
    emit_array: (name, address, count) =>
      (result[readString(name)] ??= []).push(...createView(Float64Array, address, count)),
    emit_text(name, address) {
      const key = readString(name);
      result[key] = key in result ? `${result[key]}\n${readString(address)}` : readString(address);
    },
    emit_image(name, address, width, height) {
      result[readString(name)] = new ImageData(createView(Uint8ClampedArray, address, 4 * width * height), width);
    },
  };
  const wasm = await instantiate(await decompressBase64(base64), { page: callbacks }, console.error);
  wasm._initialize();
  if (!wasm.create_context()) throw new LibraryError("out of memory");

  function copyIn(value, copies) {
    const bytes = typeof value === "string" ? new TextEncoder().encode(`${value}\0`) : value;
    const address = wasm.allocate(bytes.length + 1);
    if (!address) throw new LibraryError("out of memory");
    copies.push(address);
    createView(Uint8Array, address).set(bytes);
    return address;
  }

  const wrapExport = (name) => (...values) => {
    const copies = [];
    result = {};
    try {
      wasm[name](...values.map((value) => (value.length >= 0 ? copyIn(value, copies) : value)));
    } finally {
      copies.forEach((address) => wasm.release(address));
    }
    if ("error" in result) throw new LibraryError(result.error);
    return result;
  };
  return Object.fromEntries(Object.keys(wasm).map((name) => [name, wrapExport(name)]));
}
