import type { Environment } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import type { GitCheckout } from "../source/git-checkout.ts";
import type { ForgeChoices } from "./fields.ts";
import { FORGE_KINDS, type Forge, type ForgeAddress, type ForgeKind } from "./forge.ts";
import type { HttpRemote } from "./git-client.ts";
import { GitHub } from "./github.ts";
import { GitLab } from "./gitlab.ts";
import { readToken, type TokenSource } from "./token.ts";
import { type Access, httpUrl } from "./transport.ts";

const VENDORS = {
  github: {
    host: "github.com",
    apiUrl: "https://api.github.com",
    apiPath: "/api/v3",
    variables: ["GH_TOKEN", "GITHUB_TOKEN"],
    username: "x-access-token",
  },
  gitlab: {
    host: "gitlab.com",
    apiUrl: "https://gitlab.com/api/v4",
    apiPath: "/api/v4",
    variables: ["GITLAB_TOKEN"],
    username: "oauth2",
  },
} as const;

/** The web origin and the path that a Git remote's address stands for, whether it is HTTP or SSH. */
export function placeOfRemote(remoteUrl: string): { origin: string; path: string } | undefined {
  const full = remoteUrl.includes("://") ? remoteUrl : remoteUrl.replace(/^([^/:]+):\/?/, "ssh://$1/");
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (!url?.hostname) return undefined;
  const host = url.hostname.toLowerCase().replace(/^(alt)?ssh\.(?=git(hub|lab)\.com$)/, "");
  return {
    origin: /^https?:$/.test(url.protocol) ? url.origin : `https://${host}`,
    path: url.pathname.replace(/^\/+|(\.git)?\/*$/g, ""),
  };
}

/** What the caller chose, completed from a Git remote's address. Undefined if neither names a forge. */
export function findForge(chosen: ForgeChoices, remoteUrl: string | undefined): ForgeAddress | undefined {
  const place = remoteUrl === undefined ? undefined : placeOfRemote(remoteUrl);
  const given = chosen.apiUrl && httpUrl(chosen.apiUrl, "--api-url").href.replace(/\/+$/, "");
  const isHosted = (kind: ForgeKind): boolean => place?.origin === `https://${VENDORS[kind].host}`;
  const kind =
    chosen.forge ??
    FORGE_KINDS.find((each) =>
      given ? given === VENDORS[each].apiUrl || given.endsWith(VENDORS[each].apiPath) : isHosted(each),
    );
  if (!kind && (given || chosen.project)) throw unknownForge();
  if (!kind) return undefined;

  const apiUrl =
    given || (place && !isHosted(kind) ? place.origin + VENDORS[kind].apiPath : VENDORS[kind].apiUrl);
  // A server may live under a path, which its HTTP remotes then start with.
  const root = `${new URL(webUrlOf(kind, apiUrl)).pathname.slice(1)}/`;
  const project =
    chosen.project ?? (place?.path.startsWith(root) ? place.path.slice(root.length) : place?.path);
  const parts = project?.split("/") ?? [];
  const isPlain = parts.every((part) => /^[\w.-]+$/.test(part) && !/^\.+$/.test(part));
  if (!isPlain || parts.length < 2 || (kind === "github" && parts.length > 2))
    throw new SkeinError("usage", "cannot tell the repository's name on the forge", {
      hint: "give it as --project OWNER/NAME",
    });
  return { kind, apiUrl, project: project! };
}

/** For a command that cannot do without one. */
export function requireForge(
  chosen: ForgeChoices,
  git: GitCheckout | undefined,
  remote: string,
): ForgeAddress {
  const { status, stdout } = git?.attempt(["remote", "get-url", "--", remote]) ?? {};
  const address = findForge(chosen, status === 0 ? stdout!.toString().trim() : undefined);
  if (!address) throw unknownForge();
  return address;
}

function unknownForge(): SkeinError {
  return new SkeinError("usage", "cannot tell which forge this repository is on", {
    hint: "give --forge github or --forge gitlab, with --api-url URL for a server of your own",
  });
}

export function webUrlOf(kind: ForgeKind, apiUrl: string): string {
  const { apiPath } = VENDORS[kind];
  if (apiUrl.endsWith(apiPath)) return apiUrl.slice(0, -apiPath.length);
  return apiUrl.replace(/^https:\/\/api\.(?=(github|[\w-]+\.ghe)\.com$)/, "https://");
}

/** The same repository for Git. Its address follows from the API's, so that the token has one owner. */
export function gitPlaceOf({ kind, apiUrl, project }: ForgeAddress): { url: string; username: string } {
  return { url: `${webUrlOf(kind, apiUrl)}/${project}.git`, username: VENDORS[kind].username };
}

export interface Connection {
  forge: Forge;
  remote: HttpRemote;
}

export function openForge(address: ForgeAddress, access: Access): Forge {
  return new (address.kind === "github" ? GitHub : GitLab)(address, access);
}

/** The vendors' usual variables hold tokens for the vendors' own servers, and are sent to no other. */
export function connectForge(address: ForgeAddress, source: TokenSource, env: Environment): Connection {
  const { kind, apiUrl } = address;
  const usual = apiUrl === VENDORS[kind].apiUrl ? VENDORS[kind].variables : [];
  const token = readToken(env, source, usual);
  if (!token)
    throw new SkeinError("usage", `there is no token for ${apiUrl}`, {
      hint: `${usual[0] ? `set ${usual[0]}, or ` : ""}give --token-env NAME or --token-file FILE`,
    });
  return {
    forge: openForge(address, { token, env }),
    remote: { ...gitPlaceOf(address), token, env },
  };
}
