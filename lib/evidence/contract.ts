import { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import { formatSize } from "../base/units.ts";
import { type ActorId, isPerson } from "../operation/actor.ts";
import type { ObjectReader, ObjectStore } from "../store/objects/object-store.ts";
import { RecordKind } from "../store/objects/records.ts";

const MAX_CONTRACT_BYTES = 64 * 1024;
const MAX_CRITERIA = 256;

export interface Criterion {
  /** Stays the same through amendments, so that findings can name it. */
  id: string;
  text: string;
  /** The name of a recipe whose pass shows that it holds. */
  recipe?: string | undefined;
  /** That recipe as it was when it was named, so that editing its file cannot make the criterion hold. */
  pinned?: Link | undefined;
}

/** The part of a contract that an amendment can change. */
export interface Terms {
  commitment: string;
  criteria: Criterion[];
  constraints: string[];
  paths: string[];
  /** For a contract that only one person may amend. */
  steward?: ActorId | undefined;
}

/** One version of a request. Each links the one before, so the newest id vouches for them all. */
export interface Contract extends Terms {
  /** What was first asked for. It never changes. */
  request: string;
  /** From 1. */
  number: number;
  author: ActorId;
  time: number;
  previous?: Link | undefined;
  amendment?: Amendment | undefined;
}

export interface Amendment {
  /** Such as `amend`, for a change of mind, or `correct`, where the earlier version was wrong. */
  kind: string;
  reason: string;
}

export interface Authorship {
  author: ActorId;
  time: number;
}

export const contractRecords = new RecordKind<Contract>("contract", 1);

export function writeContract(
  objects: ObjectStore,
  request: string,
  terms: Partial<Terms>,
  authorship: Authorship,
): Promise<Link> {
  const { commitment = request, criteria = [], constraints = [], paths = [], steward } = terms;
  return store(objects, {
    request,
    commitment,
    criteria,
    constraints,
    paths,
    steward,
    number: 1,
    ...authorship,
  });
}

/** Stores the next version. Whoever holds the contract then moves their key to it, expecting `current`. */
export async function amendContract(
  objects: ObjectStore,
  current: ObjectId,
  changes: Partial<Terms>,
  { author, time, kind, reason }: Authorship & Amendment,
): Promise<Link> {
  if (!isPerson(author)) {
    throw new SkeinError("refused", "only a person can amend a contract", {
      hint: "tell the user what should change, and why",
    });
  }
  const old = await contractRecords.read(objects, current);
  const { commitment = old.commitment, criteria = old.criteria } = changes;
  const { constraints = old.constraints, paths = old.paths, steward = old.steward } = changes;
  return store(objects, {
    request: old.request,
    commitment,
    criteria,
    constraints,
    paths,
    steward,
    number: old.number + 1,
    author,
    time,
    previous: new Link(current),
    amendment: { kind, reason },
  });
}

/** Newest first. */
export async function* contractVersions(
  objects: ObjectReader,
  newest: ObjectId,
): AsyncGenerator<Contract & { id: ObjectId }> {
  for (let id: ObjectId | undefined = newest; id; ) {
    const contract: Contract = await contractRecords.read(objects, id);
    yield { ...contract, id };
    id = contract.previous?.id;
  }
}

/** Gives ids to criteria. One whose text is unchanged keeps its id, and a new one gets the next. */
export function numberCriteria(
  criteria: Omit<Criterion, "id">[],
  earlier: readonly Criterion[] = [],
): Criterion[] {
  const ids = new Map(earlier.map(({ text, id }) => [text, id]));
  let last = Math.max(0, ...earlier.map(({ id }) => Number(id.slice(1)) || 0));
  return criteria.map((criterion) => ({ ...criterion, id: ids.get(criterion.text) ?? `c${++last}` }));
}

function store(objects: ObjectStore, contract: Contract): Promise<Link> {
  const { request, commitment, criteria, constraints } = contract;
  if ([request, commitment, ...criteria.map(({ text }) => text), ...constraints].some((text) => !text.trim()))
    throw new SkeinError("bad_input", "a request, commitment, criterion or constraint cannot be empty");
  if (new Set(criteria.map(({ id }) => id)).size < criteria.length)
    throw new SkeinError("bad_input", "a criterion is given twice");
  if (criteria.length > MAX_CRITERIA || Buffer.byteLength(JSON.stringify(contract)) > MAX_CONTRACT_BYTES) {
    const limits = `${MAX_CRITERIA} criteria and ${formatSize(MAX_CONTRACT_BYTES)}`;
    throw new SkeinError("limit", `a contract holds at most ${limits}`);
  }
  return objects.write((writer) => contractRecords.write(writer, contract));
}
