import { basename } from "node:path";
import { SkeinError } from "../lib/base/errors.ts";
import { displayPath } from "../lib/base/text.ts";
import { asCaller } from "../lib/cli/caller.ts";
import { type CommandContext, command } from "../lib/cli/command.ts";
import { commandLine, printRun, RUN_OPTIONS, whileRunning } from "../lib/cli/running.ts";
import { DEFAULT_RECIPE, findRecipe } from "../lib/evidence/find-recipe.ts";
import { TREE_FIELD } from "../lib/evidence/receipt-operations.ts";
import { RECIPE, type Recipe, recipeDigest } from "../lib/evidence/recipe.ts";
import { subjectToCheck } from "../lib/evidence/run/checked-subject.ts";
import { runRecipe } from "../lib/evidence/run/run-recipe.ts";
import { validate } from "../lib/operation/request.ts";
import { NAME, readUserJson } from "../lib/operation/user-json.ts";

const EXIT_CODES = { passed: 0, failed: 1, incomplete: 3 };

export default command({
  name: "run-recipe",
  summary: "Run a recipe's commands on an exact tree and store a receipt",
  audience: "more",
  options: {
    name: { type: "string", positional: true, help: `the recipe; ${DEFAULT_RECIPE} by default` },
    file: { type: "file", short: "f", help: "read the recipe from this file, or - for standard input" },
    tree: TREE_FIELD,
    only: { type: "string", list: true, value: "ID", help: "run only this command of the recipe" },
    ...RUN_OPTIONS,
    copy: { type: "boolean", help: "run afresh on a copy, even if the checkout holds the tree" },
    dryRun: { type: "boolean", short: "n", help: "print the recipe's digest and commands, and run nothing" },
  },
  async run(context) {
    const { options, out } = context;
    const { again, copy, only, quiet } = options;
    const [name, recipe] = recipeNamed(context, options);
    if (options.dryRun) {
      const digest = recipeDigest(recipe);
      const lines = recipe.commands.map(({ id, argv }) => `  ${id}: ${commandLine(argv)}`);
      return out.result({ name, digest, recipe }, [digest, ...lines].join("\n"));
    }
    const result = await asCaller(context, "run-recipe", async () => {
      const subject = await subjectToCheck(context, options.tree);
      const request = {
        name,
        recipe,
        subject,
        again,
        copy,
        requiredCommands: only.length > 0 ? only : undefined,
      };
      return whileRunning(context, quiet, (listeners) => runRecipe(context, { ...request, ...listeners }));
    });
    if (out.isJson) out.json(result);
    else printRun(out, result);
    return EXIT_CODES[result.receipt.outcome];
  },
});

function recipeNamed(
  context: Pick<CommandContext, "caller" | "checkout">,
  { name, file }: { name: string | undefined; file: string | undefined },
): [string, Recipe] {
  if (file === undefined) {
    if (name?.includes("/") || name?.endsWith(".json"))
      throw new SkeinError("usage", `${displayPath(name)} is not a recipe's name`, {
        hint: "give a file with --file",
      });
    return [name ?? DEFAULT_RECIPE, findRecipe(context.checkout.root, name ?? DEFAULT_RECIPE)];
  }
  const recipe = readUserJson(
    context.caller.read(file),
    RECIPE,
    file === "-" ? "the recipe" : displayPath(file),
  );
  const own = file === "-" ? DEFAULT_RECIPE : basename(file, ".json");
  return [validate(NAME, name ?? own, "the recipe's name"), recipe];
}
