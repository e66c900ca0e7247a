export function lesson(key, value, more = {}) {
  const stated = { scope: "process", visibility: "private", proposed: false, mayEcho: false, keyed: false };
  return { key, value, ...stated, node: "check", visit: 1, ...more };
}

export function asking(more = {}) {
  return { process: "desk", nodes: ["reply"], cited: [], limit: 20, minConfidence: 0.7, publicOnly: false, ...more };
}
