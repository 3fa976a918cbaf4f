/** A filter that is its own inverse. */
export const ROT13 = "tr a-z n-za-m";

export function withFilter(repo, name, command) {
  for (const step of ["clean", "smudge"]) repo.git("config", `filter.${name}.${step}`, command);
  return repo;
}
