import { collectDefaultMetrics, Histogram, Registry } from "prom-client";
import type { Route } from "./route.ts";

/** Counts by route and status alone, so that no name of a repository or member shows. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #requests = new Histogram({
    name: "skein_request_seconds",
    help: "How long requests took, by route and status.",
    labelNames: ["route", "status"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [this.#registry],
  });

  readonly route: Route = {
    method: "GET",
    path: "/metrics",
    summary: "Metrics for Prometheus",
    role: "any token",
    gives: this.#registry.contentType,
    handle: async ({ response }) => {
      const text = await this.#registry.metrics();
      response.writeHead(200, { "content-type": this.#registry.contentType }).end(text);
    },
  };

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  record(route: string, status: number, milliseconds: number): void {
    this.#requests.observe({ route, status }, milliseconds / 1000);
  }
}
