import { Download, FileText } from "lucide-preact";
import type { VNode } from "preact";
import type { SessionApi } from "../api/client.ts";
import type { Artifact } from "../api/types.ts";
import type { SessionProps } from "../session/live-session.ts";
import { Code, languageOf } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Path } from "../ui/path.tsx";
import { useResource } from "../ui/state/async.ts";
import { Empty, Loaded } from "../ui/states.tsx";

export function Artifacts({ live, session }: SessionProps): VNode {
  const artifacts = useResource(() => live.api.artifacts(), `${session.step} ${session.status}`);
  return (
    <section class="panel reading" aria-label="Artifacts">
      <Loaded resource={artifacts} what="the artifacts">
        {(all) =>
          all.length === 0 ? (
            <Empty icon={FileText} title="No artifacts yet">
              Minutes, plans, quality reports and scratchpads appear here. They are never committed.
            </Empty>
          ) : (
            all.map((artifact) => (
              <Disclosure
                key={artifact.name}
                class="sheet"
                summary={<Title {...artifact} />}
                openByDefault={all.length === 1}
              >
                {() => <Reader api={live.api} artifact={artifact} />}
              </Disclosure>
            ))
          )
        }
      </Loaded>
    </section>
  );
}

function Title({ name, agent, step }: Artifact): VNode {
  return (
    <>
      <FileText />
      <strong>
        <Path text={name} />
      </strong>
      <small>
        {agent && `${agent} · `}step {step}
      </small>
    </>
  );
}

function Reader({ api, artifact: { name, step, size } }: { api: SessionApi; artifact: Artifact }): VNode {
  const contents = useResource(() => api.artifact(name), `${step} ${size}`);
  return (
    <Loaded resource={contents} what={name}>
      {(text) => (
        <>
          <Contents name={name} text={text} />
          <button type="button" class="button quiet small" onClick={() => download(name, text)}>
            <Download /> Download
          </button>
        </>
      )}
    </Loaded>
  );
}

function Contents({ name, text }: { name: string; text: string }): VNode {
  if (/(^|\/)(plans|quality)\/.*\.json$/.test(name)) return <LazyRecord text={text} />;
  return /\.md$|(^|\/)[^.]*$/.test(name) ? <Markdown text={text} /> : <Code text={text} language={languageOf(name)} />;
}

/** Reading a plan takes a YAML parser, which no other page should have to load. */
function LazyRecord({ text }: { text: string }): VNode {
  const records = useResource(() => import("./records.tsx"));
  return (
    <Loaded resource={records} what="the reader">
      {({ RecordView }) => <RecordView text={text} />}
    </Loaded>
  );
}

/** A plain link would not carry the key. */
function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name.split("/").at(-1) }).click();
  URL.revokeObjectURL(href);
}
