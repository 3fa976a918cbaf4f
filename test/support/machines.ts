// Two members' machines, each with a clone of one repository and a store connected to one hub.
import { TestHub } from "./hub.ts";
import { Directory } from "./sandbox.ts";

export async function twoMachines(sandbox, files, flags = []) {
  const hub = await TestHub.start(sandbox, flags);
  const here = sandbox.repository(files, "shop");
  const there = new Directory(hub.machine("second"), `${sandbox.root}/clone`);
  here.git("clone", "-q", ".", there.root);
  there.ok("init");
  for (const repo of [here, there]) {
    repo.ok("client", "connect", "--repository", "shop");
    // A loaded machine must not pass for a hub that is down.
    repo.ok("config", "hub.hookTimeout", "30s");
  }
  return { hub, here, there };
}

/** The repository's journal at the hub. */
export async function hubEvents(hub) {
  const options = { method: "GET", token: hub.token("shop") };
  const { body } = await hub.call("/v1/repos/shop/events?follow=false", options);
  return Array.from(body.matchAll(/^data: (.*)$/gm), ([, json]) => JSON.parse(json));
}
