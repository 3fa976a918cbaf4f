// What passes over the daemon's socket; skein-daemon(1) describes it, and hooks/shim speaks it too.
import { readlinkSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import type { Environment } from "../base/child-process.ts";
import { socketDirectory } from "./served.ts";

/** A frame is its type, a 32-bit length, and that many bytes. */
export const Frame = { output: 1, errors: 2, exit: 3, request: 4, ready: 5, input: 6 } as const;
export type Frame = (typeof Frame)[keyof typeof Frame];

const HEAD_BYTES = 5;
export const PID_FILE = "pid";

export function daemonDirectory(store: string): string {
  return `${store}/daemon`;
}

/** Undefined without a home directory. */
export function socketOf(store: string, env: Environment): { directory: string; name: string } | undefined {
  const directory = socketDirectory(env);
  if (!directory) return undefined;
  const { dev, ino } = statSync(store, { bigint: true });
  return { directory, name: `${dev}-${ino}` };
}

export interface Request {
  kind: "command" | "operation" | "status";
  /** The caller's copy of Skein. */
  installation: string;
  cwd: string;
  /** The caller's `viewOf(cwd)`. */
  view: string;
  isTerminal: boolean;
  parent: number;
  args: string[];
  env: Environment;
}

/** Equal in two processes only if paths and process ids mean the same to both, and both would create files alike. */
export function viewOf(cwd: string): string {
  const spaces =
    process.platform === "linux" ? ["mnt", "pid"].map((kind) => readlinkSync(`/proc/self/ns/${kind}`)) : [];
  return `${process.geteuid!()} ${process.umask()} ${statSync(cwd, { bigint: true }).ino} ${spaces.join("")}`;
}

export function encodeRequest({
  kind,
  installation,
  cwd,
  view,
  isTerminal,
  parent,
  args,
  env,
}: Request): Buffer {
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : [name, value],
  );
  const fields = [
    kind,
    installation,
    cwd,
    view,
    Number(isTerminal),
    parent,
    args.length,
    ...args,
    ...variables,
  ];
  return Buffer.from(fields.join("\0"));
}

export function decodeRequest(bytes: Buffer): Request {
  const [kind, installation = "", cwd = "", view = "", terminal, parent, count, ...rest] = bytes
    .toString()
    .split("\0");
  const args = rest.splice(0, Number(count));
  const env: Record<string, string | undefined> = {};
  for (let at = 0; at < rest.length; at += 2) env[rest[at]!] = rest[at + 1];
  return {
    kind: kind as Request["kind"],
    installation,
    cwd,
    view,
    isTerminal: terminal === "1",
    parent: Number(parent),
    args,
    env,
  };
}

export function encodeFrame(type: Frame, body: Uint8Array = new Uint8Array()): Buffer {
  const frame = Buffer.allocUnsafe(HEAD_BYTES + body.length);
  frame.writeUInt32BE(body.length, frame.writeUInt8(type));
  frame.set(body, HEAD_BYTES);
  return frame;
}

/** Calls `handle` with each whole frame. One that is over `mostBytes` ends the connection. */
export function onFrames(
  socket: Socket,
  mostBytes: number,
  handle: (type: number, body: Buffer) => void,
): void {
  let chunks: Buffer[] = [];
  let size = 0;
  let wanted = HEAD_BYTES;
  socket.on("data", (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    while (size >= wanted && !socket.destroyed) {
      const bytes = chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
      chunks = [bytes];
      wanted = HEAD_BYTES + bytes.readUInt32BE(1);
      if (wanted - HEAD_BYTES > mostBytes) socket.destroy();
      else if (size >= wanted) {
        const body = bytes.subarray(HEAD_BYTES, wanted);
        size -= wanted;
        chunks = size === 0 ? [] : [bytes.subarray(wanted)];
        wanted = HEAD_BYTES;
        handle(bytes[0]!, body);
      }
    }
  });
}
