/** The types that a plugin is written against. */
export type { Scope } from "./cards/graph.ts";
export type { Job } from "./process/consult.ts";
export type { Consulted, StepContext } from "./process/context.ts";
export type { Plugin, ProcessInfo, StepInfo } from "./process/plugins.ts";
export type { Verdict } from "./process/tree.ts";
export type { Step } from "./sessions/program.ts";
