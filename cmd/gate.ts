import { operationCommand } from "../lib/cli/operation-command.ts";
import { printVerdict } from "../lib/cli/print/verdict.ts";
import { STATUS_EXIT_CODES } from "../lib/evidence/gate/verdict.ts";
import { judgeTree } from "../lib/evidence/judge-tree.ts";

export default operationCommand(judgeTree, {
  print: (verdict, out) => printVerdict(out, verdict),
  exitCode: ({ status }) => STATUS_EXIT_CODES[status],
});
