import type { RunnerName } from "../recipe.ts";
import { bubblewrapRunner } from "./bubblewrap.ts";
import { dockerRunner } from "./docker.ts";
import { localRunner, type Runner } from "./runner.ts";

export const RUNNER_NAMED: Readonly<Record<RunnerName, Runner>> = {
  local: localRunner,
  bubblewrap: bubblewrapRunner,
  docker: dockerRunner,
};
