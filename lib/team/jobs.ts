import { allOf, forgeConnections, type HubServices, slackConnections } from "./connections.ts";
import { accessJob, givesRoles } from "./forge-roles.ts";
import { pullsJob } from "./pull-reader.ts";
import { reportsJob } from "./pull-reports.ts";
import { slackJob } from "./slack-messages.ts";
import type { Job } from "./turns.ts";

/** All that a hub's connections have it do. */
export function jobsOf(hub: HubServices): Promise<Job[]> {
  return hub.state.read(async (state) => {
    const forges = await allOf(state, forgeConnections);
    return [
      ...forges.map((each) => pullsJob(hub, each)),
      ...forges.filter(({ comment, status }) => comment || status).map((each) => reportsJob(hub, each)),
      ...forges.filter(givesRoles).map((each) => accessJob(hub, each)),
      ...(await allOf(state, slackConnections)).map((each) => slackJob(hub, each)),
    ];
  });
}
