import { actorId } from "../operation/actor.ts";
import { type Adapter, asPayload, asText, eventName, type Payload } from "./adapter.ts";
import { patchEdits } from "./apply-patch.ts";
import { claudeHappening, claudeReply } from "./claude-protocol.ts";
import { mcpToolUse } from "./edit-actions.ts";
import { shellUse, type ToolUse } from "./tool-use.ts";

const CARRIES_CONTEXT = /^(SessionStart|UserPromptSubmit|(Pre|Post)ToolUse)$/;
// Codex runs no shell for such a command: it reports the patch as a call of its own, and never the command's end.
const PATCH_AS_COMMAND = /^\s*(cd [^\n&]+&&\s*)?apply_?patch\s*<<[\s\S]*\n\*\*\* End Patch\r?\n\w+\s*$/;

/** Codex. It ignores a refusal that has any key beyond Claude Code's. */
export const codex: Adapter = {
  parse(input) {
    const { payload } = input;
    const [session, subagent] = [asText(payload.session_id), asText(payload.agent_id)];
    const hasFailed = /^Exit code: [^0]/.test(asText(payload.tool_response) ?? "");
    const event = hasFailed ? "PostToolUseFailure" : eventName(input);
    const happening = claudeHappening(event, payload, subagent, () =>
      payload.tool_target_is_remote === true
        ? []
        : toolUse(asText(payload.tool_name) ?? "", asPayload(payload.tool_input)),
    );
    if (!session || !happening) return undefined;
    const actor = actorId("codex", session, subagent);
    return { ...happening, actor, cwd: asText(payload.cwd), project: asText(payload.workspace_cwd) };
  },

  reply: (advice, input) => claudeReply(advice, eventName(input)),

  canCarryNote: (input) => CARRIES_CONTEXT.test(eventName(input)),

  // Where both are given, `cwd` is the model's choice.
  sandboxOf: ({ payload }) => asText(payload.workspace_cwd) ?? asText(payload.cwd) ?? ".",
};

function toolUse(tool: string, input: Payload): ToolUse {
  if (tool === "apply_patch") return patchEdits(input.command);
  if (tool === "Bash")
    return PATCH_AS_COMMAND.test(asText(input.command) ?? "") ? [] : shellUse(input.command);
  return tool.startsWith("mcp__") ? mcpToolUse(tool, input) : [];
}
