// Preloaded, with --expose-gc, into a process whose memory a test follows. SIGUSR2 prints what is still reachable.
let readings = 0;
process.on("SIGUSR2", () => {
  globalThis.gc();
  // Buffers are freed a moment after the objects that own them.
  setTimeout(() => {
    globalThis.gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    console.log(`memory ${++readings}: ${heapUsed + arrayBuffers} bytes`);
  }, 50);
});
