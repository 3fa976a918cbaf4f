import { constants, createDeflate, type Deflate } from "node:zlib";

const MOST_BYTES = 16 * 1024 * 1024;
/** Enough to keep the thread pool busy while this thread reads. */
const MOST_OBJECTS = 32;
const PIECE_BYTES = 128 * 1024;

/**
 * Compresses many small objects on other cores, and hands them on in the order that they came. It reuses its zlib
 * streams, since making and freeing one costs more than compressing a source file.
 */
export class DeflateQueue {
  readonly #level: number;
  readonly #idle: Deflate[] = [];
  readonly #waiting: { size: number; pieces: Promise<Buffer[]>; use(pieces: Buffer[]): void }[] = [];
  #bytes = 0;

  constructor(level: number) {
    this.#level = level;
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  /** Waits while the thread pool is too far behind. */
  add(input: Uint8Array, use: (pieces: Buffer[]) => void): Promise<void> {
    this.#waiting.push({ size: input.length, pieces: this.#deflate(input), use });
    this.#bytes += input.length;
    return this.drain(MOST_OBJECTS);
  }

  async drain(mostLeft = 0): Promise<void> {
    while (this.#waiting.length > mostLeft || this.#bytes > MOST_BYTES) {
      const { size, pieces, use } = this.#waiting.shift()!;
      this.#bytes -= size;
      use(await pieces);
    }
  }

  #deflate(input: Uint8Array): Promise<Buffer[]> {
    const stream =
      this.#idle.pop() ??
      createDeflate({ level: this.#level, flush: constants.Z_FINISH, chunkSize: PIECE_BYTES });
    const pieces: Buffer[] = [];
    const take = (piece: Buffer): number => pieces.push(piece);
    return new Promise((resolve, reject) => {
      stream.on("data", take).on("error", reject);
      stream.write(input, (error) => {
        if (error) return reject(error);
        stream.off("data", take).off("error", reject).reset();
        this.#idle.push(stream);
        resolve(pieces);
      });
    });
  }
}
