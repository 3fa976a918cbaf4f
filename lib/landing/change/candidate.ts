// Works out the revision that a target would become, at a cost that the length of its history does not change.
import { Link } from "../../../objects-format/cbor.ts";
import { EMPTY_TREE_ID, type ObjectId } from "../../../objects-format/object.ts";
import { CommitGraph, type CommitNode } from "../../source/commit-graph.ts";
import { mergeRevisions } from "../../source/merge-revisions.ts";
import { mergeTrees, type TreeMerge } from "../../source/merge-trees.ts";
import { writeRevision } from "../../source/revisions.ts";
import type { ObjectWriter } from "../../store/objects/object-store.ts";
import type { Store } from "../../store/store.ts";
import { versionsByRevision } from "../target/targets.ts";
import type { Change, ReviewContext } from "./changes.ts";

const MOST_CONFLICTS_KEPT = 256;

/**
 * Skein's revisions have no time to steer a search by. A target's versions do that here, so that a search for a
 * merge base stops where the work left the target.
 */
export class TargetGraph extends CommitGraph {
  readonly #store: Store;
  readonly #target: string;
  readonly #seen = new Set<ObjectId>();

  constructor(store: Store, target: string) {
    super(store.objects);
    this.#store = store;
    this.#target = target;
  }

  override async node(id: ObjectId): Promise<CommitNode> {
    const node = await super.node(id);
    if (this.#seen.has(id)) return node;
    this.#seen.add(id);
    const version = await this.#store.state.read((state) =>
      versionsByRevision.get(state, [this.#target, id]),
    );
    node.time = version ?? node.time;
    return node;
  }
}

export type Candidate = Pick<ReviewContext, "revision" | "conflicts">;

/** The work merged onto `base`, which is the first parent of the result. */
export async function candidateOf(
  store: Store,
  target: string,
  base: Link | undefined,
  { source, fork }: Pick<Change, "source" | "fork">,
): Promise<Candidate> {
  if (!source || !base) return { revision: source ?? base, conflicts: [] };
  const graph = new TargetGraph(store, target);
  const [ours, theirs] = [await graph.node(base.id), await graph.node(source.id)];
  if (ours.tree === theirs.tree) return { revision: base, conflicts: [] };
  if (theirs.parents.join() === base.id) return { revision: source, conflicts: [] };

  const mayBeRelated = theirs.parents.length > 0 || !fork;
  const isRelated = mayBeRelated && (await graph.mergeBases([base.id], [source.id])).length > 0;
  const labels = { base: "base", ours: target, theirs: "change" };
  const merge = async (writer: ObjectWriter): Promise<TreeMerge> => {
    if (isRelated) return mergeRevisions(graph, writer, base.id, source.id, { labels });
    if (fork?.id === ours.tree) return { tree: theirs.tree, isClean: true, paths: [] };
    const trees = { base: fork?.id ?? EMPTY_TREE_ID, ours: ours.tree, theirs: theirs.tree };
    return mergeTrees(store.objects, writer, trees, { labels });
  };
  return store.objects.write(async (writer) => {
    const { tree, isClean, paths } = await merge(writer);
    const conflicts = paths.filter((each) => each.conflicts.length > 0).map(({ path }) => path);
    if (!isClean || tree === ours.tree)
      return { revision: base, conflicts: conflicts.slice(0, MOST_CONFLICTS_KEPT) };
    const parents = isRelated ? [base.id, source.id] : [base.id];
    return { revision: new Link(await writeRevision(writer, tree, parents)), conflicts };
  });
}
