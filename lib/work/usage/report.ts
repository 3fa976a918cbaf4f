import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import { sharedOperation } from "../../operation/shared.ts";
import { workLedBy } from "../claims.ts";
import { OWN_WORK, prepareName } from "../fields.ts";
import { findWork, nameOfWork } from "../items.ts";
import { type Cost, clientOf, recordUsage, TOKEN_KINDS, type Usage } from "./records.ts";

const MOST_TOKENS = 1e12;

function label(help: string): { type: "string"; value: "NAME"; help: string } {
  return { type: "string", value: "NAME", help };
}

function tokens(help: string): { type: "integer"; help: string } {
  return { type: "integer", help };
}

export const reportUsage = sharedOperation({
  name: "work usage",
  summary: "Record tokens and cost; leave out whatever you do not know",
  role: "contributor",
  input: {
    work: OWN_WORK,
    model: label("the model"),
    provider: label("who serves it"),
    agent: label("the client; by default the session's"),
    inputTokens: tokens("tokens sent, apart from the cached ones"),
    outputTokens: tokens("tokens produced, reasoning included"),
    cacheReadTokens: tokens("tokens read from the cache"),
    cacheWriteTokens: tokens("tokens written to the cache"),
    reasoningTokens: tokens("the part of the output that was reasoning"),
    cost: { type: "string", value: "AMOUNT", help: "a decimal amount, such as 0.42" },
    currency: { type: "string", value: "CODE", help: "the cost's currency, such as USD" },
    listPrice: { type: "boolean", help: "the cost is from a price list, and not a charge" },
    cumulative: { type: "boolean", help: "these are the session's totals so far" },
    fromProvider: { type: "boolean", help: "the figures are from the provider's reply" },
    phase: label("what it was used for, such as review"),
    outcome: label("how that ended"),
    commit: { type: "string", value: "ID", help: "the commit that came of it" },
    observation: { type: "string", value: "ID", help: "a second report with this id is not counted" },
  },
  prepare: prepareName,
  async decide({ store, actor }, input) {
    if (TOKEN_KINDS.some((kind) => (input[kind] ?? 0) > MOST_TOKENS))
      throw new SkeinError("limit", `one record holds at most ${MOST_TOKENS} tokens of a kind`);
    if (input.commit !== undefined && !/^[0-9a-f]{7,64}$/.test(input.commit))
      throw new SkeinError("usage", `${quoted(input.commit)} is not a commit's id`);
    const usage: Usage = {
      actor,
      agent: checkLabel(input.agent) ?? clientOf(actor),
      provider: checkLabel(input.provider),
      model: checkLabel(input.model),
      phase: checkLabel(input.phase),
      outcome: checkLabel(input.outcome),
      commit: input.commit,
      scope: input.cumulative ? "cumulative" : "request",
      basis: input.fromProvider ? "provider" : "reported",
      cost: readCost(input),
      ...Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, input[kind]])),
    };
    const observation = checkLabel(input.observation);
    const { isNew, usage: recorded } = await store.state.transact(async (tx) => {
      const candidates =
        input.work === undefined ? await workLedBy(tx, actor) : [await findWork(tx, input.work)];
      return recordUsage(
        tx,
        { ...usage, work: candidates.length === 1 ? candidates[0]!.id : undefined },
        observation,
      );
    });
    return { work: recorded.work === undefined ? undefined : nameOfWork(recorded.work), isNew };
  },
});

/** A label is a name and never prose, since State holds it. */
function checkLabel(text: string | undefined): string | undefined {
  if (text === undefined || text === "unknown") return undefined;
  if (/^[\w@][\w.:/@+=[\]-]{0,127}$/.test(text)) return text;
  throw new SkeinError("usage", `${quoted(text)} is not a name`, {
    hint: "use up to 128 ASCII letters, digits and _ . : / @ + = [ ] -",
  });
}

function readCost({
  cost,
  currency,
  listPrice,
}: Record<"cost" | "currency", string | undefined> & { listPrice: boolean }): Cost | undefined {
  if (cost === undefined && currency === undefined && !listPrice) return undefined;
  if (cost === undefined || currency === undefined)
    throw new SkeinError("usage", "a cost needs both an amount and a currency");
  if (!/^\d{1,7}(\.\d{1,30})?$/.test(cost))
    throw new SkeinError("usage", `${quoted(cost)} is not an amount such as 0.42`);
  if (!/^[A-Za-z]{3}$/.test(currency))
    throw new SkeinError("usage", `${quoted(currency)} is not a currency's three-letter code`);
  return {
    micros: Math.round(Number(cost) * 1e6),
    currency: currency.toUpperCase(),
    basis: listPrice ? "list-price" : "charged",
  };
}
