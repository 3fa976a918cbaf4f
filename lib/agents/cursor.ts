import { actorId } from "../operation/actor.ts";
import {
  type Adapter,
  asArguments,
  asList,
  asPayload,
  asText,
  eventName,
  type Happening,
  type Payload,
} from "./adapter.ts";
import { patchEdits } from "./apply-patch.ts";
import { editOf, otherToolUse, replaceAction, writeAction } from "./edit-actions.ts";
import { shellUse, type ToolUse, toolHappening } from "./tool-use.ts";

const TOOL_PHASES = { preToolUse: "before", postToolUse: "after", postToolUseFailure: "failed" } as const;
const CARRIES_CONTEXT = /^(sessionStart|postToolUse)$/;

/** Cursor. A user's hooks run from `~/.cursor`, and `cwd` may be empty, so the workspace says where it is. */
export const cursor: Adapter = {
  parse(input) {
    const { payload } = input;
    const session = asText(payload.conversation_id ?? payload.session_id);
    const happening = happeningOf(eventName(input), payload);
    if (!session || !happening) return undefined;
    const project = asText(asList(payload.workspace_roots)[0]);
    return { ...happening, actor: actorId("cursor", session), cwd: asText(payload.cwd) || project, project };
  },

  reply({ refusal, note }) {
    if (refusal) return { permission: "deny", agent_message: refusal, user_message: refusal };
    return note ? { additional_context: note } : {};
  },

  canCarryNote: (input) => CARRIES_CONTEXT.test(eventName(input)),
};

export function isFromCursor(payload: Payload): boolean {
  return "cursor_version" in payload || ("conversation_id" in payload && "workspace_roots" in payload);
}

function happeningOf(spelled: string, payload: Payload): Happening | undefined {
  const event = spelled.replace(/^./, (first) => first.toLowerCase());
  switch (event) {
    case "sessionStart":
      return { type: "session-start" };
    case "beforeSubmitPrompt":
    case "userPromptSubmit":
      return { type: "turn-start", prompt: asText(payload.prompt) ?? "" };
    case "preToolUse":
    case "postToolUse":
    case "postToolUseFailure": {
      const use = toolUse(asText(payload.tool_name) ?? "", payload.tool_input);
      return toolHappening(TOOL_PHASES[event], payload.tool_use_id, use);
    }
    case "afterFileEdit":
      return toolHappening("after", undefined, toolUse("Write", payload));
    case "stop":
      return { type: "turn-end", wasPromptedByHook: Number(payload.loop_count) > 0 };
    case "sessionEnd":
      return { type: "session-end" };
    default:
      return undefined;
  }
}

/** Cursor does not document its edit tools' arguments, so they are told apart by their shape. */
function toolUse(tool: string, given: unknown): ToolUse {
  const input = asArguments(given);
  const path = input.file_path ?? input.path;
  if (tool === "Shell") return shellUse(input.command, input.working_directory || input.cwd);
  if (tool === "Delete") return editOf(path, { kind: "delete" });
  if (tool === "ApplyPatch") return patchEdits(input.patch ?? input.input ?? given);
  if (!/^(Write|Edit|StrReplace)$/.test(tool)) return otherToolUse(tool.replace(/^MCP:/, ""), input);
  const content = input.content ?? input.contents;
  if (content !== undefined) return editOf(path, writeAction(content));
  const steps = "edits" in input ? asList(input.edits).map(asPayload) : [input];
  return editOf(
    path,
    replaceAction(steps.map((step) => [step.old_string, step.new_string, step.replace_all])),
  );
}
