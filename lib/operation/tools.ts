export interface ToolName {
  name: string;
  /** The option of `skein mcp` without which it is not offered. */
  flag?: "leases" | "promises" | "changes" | "allow-writes";
}

/** What each operation is called as an MCP tool. Apart from the operations, so that a command can name one cheaply. */
export const TOOL_NAMES: Readonly<Record<string, ToolName>> = {
  "intent start": { name: "start" },
  "check-edit": { name: "check" },
  status: { name: "status" },
  "intent done": { name: "done" },
  ask: { name: "ask" },
  "hand-over": { name: "hand_over" },
  snapshot: { name: "snapshot" },
  timeline: { name: "timeline" },
  entry: { name: "entry" },
  diff: { name: "diff" },
  "lease take": { name: "lease_take", flag: "leases" },
  "lease release": { name: "lease_release", flag: "leases" },
  "lease ask": { name: "lease_ask", flag: "leases" },
  "lease hand-over": { name: "lease_hand_over", flag: "leases" },
  "promise list": { name: "promise_list", flag: "promises" },
  "promise show": { name: "promise_show", flag: "promises" },
  "promise status": { name: "promise_status", flag: "promises" },
  "promise propose": { name: "promise_propose", flag: "promises" },
  "promise report": { name: "promise_report", flag: "promises" },
  "change start": { name: "change_start", flag: "changes" },
  "change checkpoint": { name: "change_checkpoint", flag: "changes" },
  "change check": { name: "change_check", flag: "changes" },
  "change show": { name: "change_show", flag: "changes" },
  restore: { name: "restore", flag: "allow-writes" },
  undo: { name: "undo", flag: "allow-writes" },
};
