// Writes the dashboards as JSON: node tools/generate.js FOLDER

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { argv } from "node:process";

import agent from "../src/agent.js";
import cables from "../src/cables.js";
import fabric from "../src/fabric.js";
import hosts from "../src/hosts.js";
import job from "../src/job.js";
import link from "../src/link.js";
import routes from "../src/routes.js";

for (const dashboard of [fabric, link, cables, routes, job, hosts, agent]) {
  writeFileSync(join(argv[2], `${dashboard.uid}.json`), JSON.stringify(dashboard, null, 2) + "\n");
}
