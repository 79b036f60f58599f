import { type Attributes, context, propagation, type Span, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { Failure } from "./failure.ts";
import { VERSION } from "./runtime/package.ts";

/** Until `startTracing` has run, all of this does nothing. Spans carry names and counts, never anyone's text. */
export function traced<T>(
  name: string,
  attributes: Attributes,
  work: (span: Span) => Promise<T>,
  kind: keyof typeof SpanKind = "INTERNAL",
): Promise<T> {
  return trace.getTracer("baton", VERSION).startActiveSpan(name, { attributes, kind: SpanKind[kind] }, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      span.setAttribute("error.type", error instanceof Failure ? error.code : "_OTHER");
      throw error;
    } finally {
      span.end();
    }
  });
}

/** Runs `work` as part of the trace that a W3C `traceparent` names. */
export function continuing<T>(traceparent: string | undefined, work: () => T, tracestate?: string): T {
  return context.with(propagation.extract(context.active(), { traceparent, tracestate }), work);
}

/** The headers that pass the current trace on; none when tracing is off. */
export function traceHeaders(): Record<string, string> {
  const headers = {};
  propagation.inject(context.active(), headers);
  return headers;
}

/** Exports spans over OTLP/HTTP to `url`, and returns the function that sends the last of them. */
export async function startTracing(url: string, serviceName: string): Promise<() => Promise<void>> {
  const [{ NodeTracerProvider, BatchSpanProcessor }, { OTLPTraceExporter }, { resourceFromAttributes }] =
    await Promise.all([
      import("@opentelemetry/sdk-trace-node"),
      import("@opentelemetry/exporter-trace-otlp-http"),
      import("@opentelemetry/resources"),
    ]);
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": serviceName, "service.version": VERSION }),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
  });
  provider.register();
  // A collector that is down must not keep the server from stopping.
  return () => provider.shutdown().catch(() => {});
}
