import { GitFork, User } from "lucide-preact";
import type { VNode } from "preact";
import { inert } from "../../../src/lib/showing/inert.ts";
import type { Session } from "../api/types.ts";
import { linkTo } from "../shell/route.ts";

/** What tells a session from others with its title: where it was forked, whom it is for, and what it runs with. */
export function Origins({ session: { forked_from, user, owner, inputs = {} } }: { session: Session }): VNode {
  return (
    <ul class="origins" aria-label="Started with">
      {forked_from && (
        <li>
          <GitFork /> Forked at step {forked_from.step} of <a href={linkTo(forked_from.id)}>the original</a>
        </li>
      )}
      {user !== undefined && (
        <li>
          <User /> Tasks of {user ? <strong>{inert(user)}</strong> : `the key ${owner}, with no user named`}
        </li>
      )}
      {Object.entries(inputs).map(([name, value]) => (
        <li key={name}>
          {name}: <strong>{inert(value)}</strong>
        </li>
      ))}
    </ul>
  );
}
