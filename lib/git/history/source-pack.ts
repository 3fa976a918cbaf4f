import { readFileSync } from "node:fs";
import { FormatError } from "../../../objects-format/format-error.ts";
import type { ObjectType } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { PackFile } from "../../store/objects/pack-file.ts";
import { type GitRepository, ID_DIGITS } from "../repository.ts";

/** Each takes some hundred bytes of memory. */
const MOST_OBJECTS = 4_000_000;

/** A pack that `git pack-objects` wrote, by rows in its order. A family is a whole object and all deltas from it. */
export class SourcePack {
  readonly file: PackFile;
  readonly ids: GitId[] = [];
  readonly rows = new Map<GitId, number>();
  readonly types: ObjectType[] = [];
  /** One more than there are rows: each entry ends where the next begins. */
  readonly offsets: Float64Array;
  /** The first row of each row's family. */
  readonly roots: Int32Array;
  /** The deltas from each row, with the largest branch last. */
  readonly #deltas: (number[] | undefined)[];

  constructor(git: GitRepository, stem: string) {
    this.file = new PackFile(`${stem}.pack`, (id) => this.offsets[this.rows.get(id) ?? -1]);
    const count = this.file.peek(8, 4).readUInt32BE();
    if (count > MOST_OBJECTS) {
      this.file.close();
      throw new SkeinError(
        "limit",
        `${count} objects are more than the ${MOST_OBJECTS} that one run converts`,
        {
          hint: "convert an older commit first; a later run takes only what is new",
        },
      );
    }
    const { hash } = git;
    const stdout = git.bytes(["show-index", `--object-format=${hash}`], readFileSync(`${stem}.idx`));

    const idsByOffset = new Map<number, GitId>();
    for (let at = 0; at < stdout.length; at = stdout.indexOf(0x0a, at) + 1) {
      const idAt = stdout.indexOf(0x20, at) + 1;
      const id = stdout.toString("latin1", idAt, idAt + ID_DIGITS[hash]);
      idsByOffset.set(Number(stdout.toString("latin1", at, idAt)), id);
    }
    this.offsets = new Float64Array([...idsByOffset.keys(), this.file.size - ID_DIGITS[hash] / 2]).sort();
    this.roots = new Int32Array(count);
    this.#deltas = new Array(count);
    for (let row = 0; row < count; row++) {
      const id = idsByOffset.get(this.offsets[row]!)!;
      const entry = this.file.entryAt(this.offsets[row]!);
      const base = entry.type === "delta" ? this.rows.get(idsByOffset.get(entry.base as number)!) : row;
      if (base === undefined) throw new FormatError(`the delta for ${id} does not follow its base`);
      this.ids.push(id);
      this.rows.set(id, row);
      this.types.push(entry.type === "delta" ? this.types[base]! : entry.type);
      this.roots[row] = base === row ? row : this.roots[base]!;
      if (base !== row && !this.#deltas[base]?.push(row)) this.#deltas[base] = [row];
    }
    const weights = new Int32Array(count).fill(1);
    for (let row = count - 1; row >= 0; row--) {
      const deltas = this.#deltas[row]?.sort((left, right) => weights[left]! - weights[right]!);
      for (const delta of deltas ?? []) weights[row]! += weights[delta]!;
    }
  }

  *familiesOf(type: ObjectType): Generator<number> {
    for (let row = 0; row < this.roots.length; row++)
      if (this.roots[row] === row && this.types[row] === type) yield row;
  }

  hasDeltas(row: number): boolean {
    return this.#deltas[row] !== undefined;
  }

  /**
   * Visits a family, each row with what its base's visit made. That is released after its last use, so only a
   * logarithm of the family is ever held.
   */
  walk<Made>(root: number, visit: (row: number, base?: Made) => Made, release: (made: Made) => void): void {
    const descend = (start: number, borrowed?: Made): void => {
      let made = visit(start, borrowed);
      for (let deltas = this.#deltas[start]; deltas; deltas = this.#deltas[deltas.at(-1)!]) {
        const base = made;
        for (let at = 0; at < deltas.length - 1; at++) descend(deltas[at]!, base);
        made = visit(deltas.at(-1)!, base);
        release(base);
      }
      release(made);
    };
    descend(root);
  }
}

/** Memory for the bodies that deltas make. They add up to gigabytes, which would keep the collector busy. */
export class BufferPool {
  readonly #free: ArrayBufferLike[] = [];
  readonly #own = new WeakSet<ArrayBufferLike>();

  readonly allocate = (size: number): Buffer => {
    let memory = this.#free.pop();
    if (!memory || memory.byteLength < size) {
      memory = Buffer.allocUnsafeSlow(Math.ceil(1.25 * size) + 4096).buffer;
      this.#own.add(memory);
    }
    return Buffer.from(memory, 0, size);
  };

  readonly release = ({ buffer }: ArrayBufferView): void => {
    if (this.#own.has(buffer)) this.#free.push(buffer);
  };
}
