// GitHub Enterprise Server's REST API, version 2022-11-28, as far as Skein uses it.
import { ACCOUNTS, ForgeStandIn } from "./stand-in.ts";

const invalid = (message) => ({
  status: 422,
  json: { message: "Validation Failed", errors: [{ code: "custom", message }] },
});

export class GitHubStandIn extends ForgeStandIn {
  kind = "github";
  apiPath = "/api/v3";
  unauthorized = "Bad credentials";

  headRef(number) {
    return `refs/pull/${number}/head`;
  }

  /** The next matching request finds the hourly allowance used up. */
  limitRate(pattern, seconds) {
    this.intercept(pattern, () => ({
      status: 403,
      headers: { "x-ratelimit-remaining": 0, "x-ratelimit-reset": Math.floor(Date.now() / 1000) + seconds },
      json: { message: "API rate limit exceeded for user ID 1." },
    }));
  }

  showPull = (pull) => ({
    number: pull.number,
    state: pull.state === "open" ? "open" : "closed",
    merged_at: pull.state === "merged" ? "2026-01-01T00:00:00Z" : null,
    html_url: `${this.origin}/${this.project}/pull/${pull.number}`,
    title: pull.title,
    body: pull.body ?? null,
    base: { ref: pull.base, sha: "b".repeat(40), repo: { id: 1 } },
    head: { ref: pull.branch, sha: pull.head, repo: { id: pull.isFromFork ? 2 : 1 } },
  });

  showComment = ({ id, number, body, author }) => ({
    id,
    body,
    html_url: `${this.origin}/${this.project}/pull/${number}#issuecomment-${id}`,
    user: author && { id: author.id, login: author.login },
    author_association: { member: "MEMBER", hidden: "CONTRIBUTOR" }[author?.role] ?? "NONE",
  });

  routes() {
    const repo = `/repos/${this.project}`;
    return {
      "GET /user": ({ viewer: { id, login } }) => ({ json: { id, login } }),
      [`GET ${repo}`]: () => ({ json: { default_branch: this.bare.git("symbolic-ref", "--short", "HEAD") } }),
      [`GET ${repo}/git/ref/heads/(.+)`]: (_, branch) => {
        const sha = this.tip(branch);
        return sha && { json: { ref: `refs/heads/${branch}`, object: { type: "commit", sha } } };
      },
      [`GET ${repo}/collaborators/(.+)/permission`]: (_, login) => {
        const account = ACCOUNTS.find((each) => each.login === login);
        return account && { json: { permission: account.role === "none" ? "read" : "write" } };
      },
      [`GET ${repo}/pulls`]: (call) => {
        const { state = "open", head, direction = "desc" } = Object.fromEntries(call.query);
        const found = this.pulls
          .filter((pull) => state === "all" || pull.state === state)
          .filter((pull) => !head || head === `${pull.isFromFork ? "other" : "team"}:${pull.branch}`);
        return this.page(call, (direction === "asc" ? found : found.reverse()).map(this.showPull));
      },
      [`POST ${repo}/pulls`]: ({ input: { head: branch, base, title, body, draft } }) => {
        const head = this.tip(branch);
        if (!head || !title || !this.tip(base)) return invalid("head, base or title is invalid");
        if (this.isOpenFrom(branch)) return invalid(`A pull request already exists for team:${branch}.`);
        return { status: 201, json: this.showPull(this.open({ branch, base, title, body, head, draft })) };
      },
      [`GET ${repo}/pulls/(\\d+)`]: (_, number) =>
        this.pull(number) && { json: this.showPull(this.pull(number)) },
      [`PATCH ${repo}/pulls/(\\d+)`]: ({ input }, number) => ({
        json: this.showPull(Object.assign(this.pull(number), input)),
      }),
      [`GET ${repo}/issues/(\\d+)/comments`]: (call, number) =>
        this.page(call, this.comments.filter((each) => each.number === Number(number)).map(this.showComment)),
      [`POST ${repo}/issues/(\\d+)/comments`]: ({ input, viewer }, number) =>
        input.body.length > 65_536
          ? invalid("body is too long (maximum is 65536 characters)")
          : { status: 201, json: this.showComment(this.comment(this.pull(number), input.body, viewer)) },
      [`PATCH ${repo}/issues/comments/(\\d+)`]: ({ input }, id) => {
        const comment = this.comments.find((each) => each.id === Number(id));
        return { json: this.showComment(Object.assign(comment, input)) };
      },
      [`GET ${repo}/commits/(\\w+)/status`]: (call, commit) => {
        const own = this.statuses.filter((each) => each.commit === commit);
        const latest = own.map(({ name, state, description }) => [
          name,
          { context: name, state, description },
        ]);
        return this.page(call, [...new Map(latest).values()], (statuses) => ({ sha: commit, statuses }));
      },
      [`POST ${repo}/statuses/(\\w+)`]: (
        { input: { context: name, state, description, target_url } },
        commit,
      ) => {
        if (!["error", "failure", "pending", "success"].includes(state)) return invalid("state is invalid");
        if (description.length > 140) return invalid("description is too long (maximum is 140 characters)");
        if (this.statesOf(commit).length >= 1000)
          return invalid("This SHA and context has reached the maximum number of statuses.");
        this.statuses.push({ commit, name, state, description, url: target_url });
        return { status: 201, json: { state, context: name } };
      },
    };
  }
}
