import { statSync } from "node:fs";
import { isWithin } from "../../base/paths.ts";
import { plainLine } from "../../base/text.ts";
import { askProgram, type Invocation } from "./process-group.ts";
import { findProgram, type Job, type Runner, variables } from "./runner.ts";

const SOURCE = "/source";
const NOBODY = "65534:65534";
/** What the client needs to find its engine. None of it enters the container. */
const CLIENT_VARIABLE = /^(PATH|HOME|XDG_RUNTIME_DIR|SSH_AUTH_SOCK|DOCKER_\w+)$/;
const ISOLATION = [
  "--network=none",
  "--read-only",
  "--cap-drop=ALL",
  "--security-opt=no-new-privileges",
  "--pids-limit=4096",
  "--tmpfs=/tmp:rw,exec,mode=1777",
  "--env=HOME=/tmp",
];
/** `--rm` may have the engine still removing a container that has ended. */
const NOT_ENDED = ["created", "restarting", "running", "paused"].map((status) => `--filter=status=${status}`);

/** A pinned image, with no network, the source read-only, and never root. */
export const dockerRunner: Runner = {
  failureCode: 125,
  async obstacle(job) {
    if (!findProgram("docker", job.env)) return "docker is not on PATH";
    const { ending, output } = await askProgram(
      docker(job, ["image", "inspect", "--format={{.Id}}", job.image!]),
    );
    return ending === 0 ? undefined : `${plainLine(output)} (is the engine running, and the image pulled?)`;
  },
  invocation(job, [program, ...args]) {
    const { id, source, hidden, image, env } = job;
    const passed = job.passed.filter((name) => env[name] !== undefined);
    const user = process.getuid!() === 0 ? NOBODY : `${process.getuid!()}:${process.getgid!()}`;
    const masks = hidden
      .filter((path) => isWithin(path, source))
      .map((path) => {
        const target = `target=${SOURCE}${path.slice(source.length)}`;
        return statSync(path).isDirectory()
          ? mount("type=tmpfs", target)
          : mount("type=bind", "source=/dev/null", target, "readonly");
      });
    const run = [
      ...["run", "--rm", "--init", "--pull=never", `--name=${id}`, `--user=${user}`, ...ISOLATION],
      ...[mount("type=bind", `source=${source}`, `target=${SOURCE}`, "readonly"), ...masks],
      // Given a name alone, the client takes the value from its own environment.
      ...passed.map((name) => `--env=${name}`),
      ...[`--workdir=${SOURCE}`, `--entrypoint=${program}`, image!, ...args],
    ];
    return docker(job, run, passed);
  },
  async clear(job) {
    if (!findProgram("docker", job.env)) return false;
    await askProgram(docker(job, ["rm", "--force", "--volumes", job.id]));
    const { ending, output } = await askProgram(
      docker(job, ["ps", "--all", "--quiet", `--filter=name=${job.id}`, ...NOT_ENDED]),
    );
    return ending === 0 && !/^[0-9a-f]{12,}$/m.test(output);
  },
};

function docker({ env }: Pick<Job, "env">, args: string[], passed: readonly string[] = []): Invocation {
  return {
    argv: [findProgram("docker", env)!, ...args],
    cwd: "/",
    env: variables(env, (name) => CLIENT_VARIABLE.test(name) || passed.includes(name)),
  };
}

/** The client reads the value as a line of CSV. */
function mount(...fields: string[]): string {
  const quote = (field: string): string =>
    /[",\r\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
  return `--mount=${fields.map(quote).join(",")}`;
}
