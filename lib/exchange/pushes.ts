// What a hub keeps of `sync push`: each sender's bundles, unopened. Whoever pulls one checks it.
import { Link } from "../../objects-format/cbor.ts";
import { SkeinError } from "../base/errors.ts";
import { includes } from "../operation/operation.ts";
import { OPERATION_ID, once, type SharedContext, sharedOperation } from "../operation/shared.ts";
import { nextInSequence } from "../store/state/key-space.ts";
import { pushes } from "../team/pushed-bundles.ts";
import { parseSenderName, senderNameFrom } from "./senders.ts";

const MOST_BUNDLES = 1000;

/** A member's own name, and for their further stores that name with the start of the store's identity. */
export function namesFor(member: string, copy: string): [string, string] {
  const base = senderNameFrom(member)!.slice(0, 55);
  return [base, `${base}.${copy.slice(0, 8)}`];
}

function memberOf({ grant }: SharedContext): string {
  if (grant) return grant.member;
  throw new SkeinError("usage", "this store has no hub", {
    hint: "join one with `skein client connect`, or carry a file from `skein sync bundle`",
  });
}

export const listPushes = sharedOperation({
  name: "sync pushes list",
  summary: "List the bundles that have been pushed, by sender",
  role: "reader",
  input: {},
  decide: async (context) => ({
    you: memberOf(context),
    senders: (await context.store.state.read((state) => pushes.list(state))).map(({ parts, value }) => ({
      name: parts[0]!,
      ...value,
    })),
  }),
});

export const addPush = sharedOperation({
  name: "sync pushes add",
  summary: "Offer a stored bundle to the team",
  role: "contributor",
  input: {
    sender: { type: "string", required: true, help: "one of the caller's two names" },
    copy: { type: "string", required: true, help: "the identity of the store that made it" },
    bundle: { type: "string", required: true, help: "the id of the blob that holds it" },
    after: {
      type: "integer",
      help: "the number of the last push, on which it builds; without one it replaces all",
    },
    operationId: OPERATION_ID,
  },
  async decide(context, { operationId, ...input }) {
    const { objects, state } = context.store;
    const { sender, copy, after } = input;
    const member = memberOf(context);
    if (!/^[0-9a-f]{32}$/.test(copy) || !namesFor(member, copy).includes(sender))
      throw new SkeinError("forbidden", `${member} cannot push under that name`);
    const bundle = new Link(input.bundle);
    const { type, size: bytes } = await objects.header(bundle.id);
    if (type !== "blob") throw new SkeinError("bad_input", `object ${bundle.id} is not a blob`);
    return state.transact(
      async (tx) => {
        const known = await pushes.get(tx, [sender]);
        const isOthers = known && (known.member !== member || known.copy !== copy);
        if (isOthers || (after !== undefined && after !== known?.bundles.at(-1)?.number))
          throw new SkeinError("stale", `what the hub has from ${sender} changed meanwhile`, {
            hint: "repeat the command",
          });
        const earlier = after === undefined ? [] : known!.bundles;
        if (earlier.length >= MOST_BUNDLES)
          throw new SkeinError("limit", `the hub keeps at most ${MOST_BUNDLES} pushes of one store`, {
            hint: "replace them with `skein sync push --afresh`",
          });
        const number = await nextInSequence(tx, "push");
        pushes.put(tx, [sender], {
          member,
          copy,
          time: tx.now,
          bundles: [...earlier, { number, bundle, bytes }],
        });
        tx.emit({ type: "pushed", sender, number, actor: context.actor });
        return { number };
      },
      once(operationId, ["sync pushes add", input]),
    );
  },
});

export const withdrawPushes = sharedOperation({
  name: "sync withdraw",
  summary: "Take a sender's pushes off the hub",
  role: "contributor",
  input: {
    name: { type: "string", positional: true, required: true, help: "the sender, as `sync push` printed it" },
    operationId: OPERATION_ID,
  },
  decide(context, { name: typed, operationId }) {
    const [member, name] = [memberOf(context), parseSenderName(typed)];
    return context.store.state.transact(
      async (tx) => {
        const known = await pushes.get(tx, [name]);
        if (!known) throw new SkeinError("not_found", `the hub has no push from ${name}`);
        if (known.member !== member && !includes(context.grant!.role, "administrator"))
          throw new SkeinError("forbidden", `only ${known.member} or an administrator can withdraw those`);
        pushes.delete(tx, [name]);
        return { name, bundles: known.bundles.length };
      },
      once(operationId, ["sync withdraw", name]),
    );
  },
});
