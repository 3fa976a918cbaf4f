/** Where a repository commits its policy and recipes. */
export const RULES_DIRECTORY = ".skein-rules";
export const POLICY_PATH = `${RULES_DIRECTORY}/policy.json`;

export function recipePath(name: string): string {
  return `${RULES_DIRECTORY}/recipes/${name}.json`;
}
