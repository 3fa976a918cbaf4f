// Drives landing's rules on a bare store, as a hub would: no checkout, and receipts filed without a run.

import { addReceipt } from "../../lib/evidence/receipt-filing.ts";
import { fileReceipt, receiptRecords } from "../../lib/evidence/receipt-store.ts";
import { RECIPE, recipeRecords } from "../../lib/evidence/recipe.ts";
import { approveChange } from "../../lib/landing/change/approve.ts";
import { submitWork } from "../../lib/landing/change/checkpoint.ts";
import { openChange } from "../../lib/landing/change/open.ts";
import { showChange } from "../../lib/landing/change/show.ts";
import { createTarget } from "../../lib/landing/target/create.ts";
import { decideAtHub } from "../../lib/operation/hub/call.ts";
import { completeInput } from "../../lib/operation/input.ts";
import { validate } from "../../lib/operation/request.ts";
import { treeOf, writeRevision } from "../../lib/source/revisions.ts";
import { editTree } from "../../lib/source/trees.ts";
import { repositoryIdentity } from "../../lib/store/create-store.ts";
import { hasHub } from "../../lib/store/store.ts";
import { EMPTY_TREE_ID } from "../../objects-format/object.ts";
import { Mode } from "../../objects-format/tree.ts";

export class Rules {
  argv = ["true"];
  #clock = Date.now() - 3_600_000;

  /** `env` signs a connected store in to its hub, which then decides. */
  constructor(store, env) {
    this.store = store;
    this.env = env;
  }

  decide(operation, input, face = {}) {
    const context = { store: this.store, actor: "user:local", ...face };
    const whole = completeInput(operation.input, input, (path) => path, String);
    return hasHub(this.store)
      ? decideAtHub({ ...context, env: this.env }, operation, whole)
      : operation.decide(context, whole);
  }

  /** A revision on top of `parent`, with one file written. */
  async commit(parent, path, content) {
    const { objects } = this.store;
    const from = parent ? await treeOf(objects, parent) : EMPTY_TREE_ID;
    return objects.write(async (writer) => {
      const version = { mode: Mode.file, id: await writer.add("blob", Buffer.from(content)) };
      return writeRevision(
        writer,
        await editTree(objects, writer, from, [{ path, version }]),
        parent ? [parent] : [],
      );
    });
  }

  /** A target with the default policy, whose test is `true`. */
  async createTarget(target, revision, tie = {}) {
    const recipe = validate(RECIPE, { commands: [{ id: "test", run: this.argv }] }, "the recipe");
    this.recipe = (await this.store.objects.write((writer) => recipeRecords.write(writer, recipe))).id;
    return this.decide(createTarget, {
      target,
      revision,
      ...tie,
      recipes: [{ name: "test", id: this.recipe }],
    });
  }

  /** A change that adds a file of its name to the target, and is checked and approved. */
  async ready(name) {
    const { base } = await this.decide(openChange, { asked: `Do ${name}`, name });
    await this.decide(submitWork, { change: name, revision: await this.commit(base, name, "") });
    const { tree, inspection } = await this.decide(showChange, { change: name });
    await this.fileReceipt(tree, "passed");
    await this.decide(approveChange, { change: name, inspection }, { isConfirmed: true });
  }

  async fileReceipt(tree, outcome, { observed = true, recipe = this.recipe } = {}) {
    const time = ++this.#clock;
    const receipt = {
      subject: { repository: await repositoryIdentity(this.store), tree },
      ...{
        check: "test",
        recipe,
        runner: "local",
        outcome,
        actor: "user:local",
        startedAt: time,
        finishedAt: time,
      },
      commands: [{ id: "test", argv: this.argv, outcome }],
    };
    const link = await this.store.objects.write((writer) => receiptRecords.write(writer, receipt));
    if (hasHub(this.store)) return this.decide(addReceipt, { receipt: link.id, observed });
    const row = { receipt: link, isObserved: observed, signers: [] };
    await this.store.state.transact((tx) => fileReceipt(tx, receipt, row));
  }
}
