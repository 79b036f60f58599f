import type { z } from "zod";
import type { Input } from "../../../src/cards/graph.ts";
import type { processSchema } from "../../../src/process/progress.ts";
import type { artifactSchema } from "../../../src/sessions/artifacts.ts";
import type { Budget } from "../../../src/sessions/budget.ts";
import type { SessionEvent } from "../../../src/sessions/events.ts";

export type { CompletionRequest } from "../../../src/openai/request.ts";
export type { HumanRequest } from "../../../src/sessions/requests.ts";
export type { ReviewView as Review } from "../../../src/sessions/review-view.ts";
export type { SessionView as Session, Status } from "../../../src/sessions/view.ts";
export type { WorkspaceView as Workspace } from "../../../src/workspace/view.ts";
export type { Budget, Input, SessionEvent };

export type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;
export type Process = z.infer<typeof processSchema>;
export type Artifact = z.infer<typeof artifactSchema>;

export interface Page<Item> {
  data: Item[];
  has_more: boolean;
}

export interface ErrorBody {
  error: { code: string; message: string };
}

export interface Card {
  id: string;
  description?: string;
  inputs: Record<string, Input>;
}

export interface Agent {
  id: string;
  capabilities: string[];
  metadata: Record<string, string>;
}

export interface Answer {
  decision?: "approve" | "reject";
  text?: string;
  remember?: "session";
  budget?: Partial<Budget>;
}

export interface Approval {
  review_id: string;
  message?: string;
  paths?: string[];
  branch?: string;
  apply?: boolean;
}
