import { AsyncLocalStorage } from "node:async_hooks";
import type { Logger } from "@agl/types";
import {
  type Context,
  type ContextManager,
  context,
  type ProxyTracerProvider,
  ROOT_CONTEXT,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { spanProcessor } from "./processor.js";
import { ownProvider, ownTracer } from "./provider.js";

export interface Connection {
  tracer: Tracer;
  close(): void;
}

let connections = 0;

/**
 * Lets AGL see the process's spans. OpenTelemetry has one global provider and one context manager: the user's stay
 * in place, and AGL's own fill any gap until the last connection closes.
 */
export function connect(log: Logger): Connection {
  connections++;
  if (!contextIsKeptBy(context)) context.setGlobalContextManager(ownContextManager);
  if (!globalProxy().getDelegateTracer("agl")) trace.setGlobalTracerProvider(ownProvider);

  const provider = globalProxy().getDelegate();
  const joined = provider === ownProvider || join(provider);
  if (!joined) {
    const remedy = "Add `spanProcessor()` from @agl/tracer-otel to it, and use one version of @opentelemetry/api.";
    log.warn(`AGL cannot attach to this process's OpenTelemetry provider, so traces may lack its spans. ${remedy}`);
  }
  return { tracer: joined ? provider.getTracer("agl") : ownTracer, close: disconnect };
}

function disconnect(): void {
  if (--connections > 0) return;
  if (globalProxy().getDelegate() === ownProvider) trace.disable();
  if (contextIsKeptBy(ownContextManager)) context.disable();
}

const globalProxy = () => trace.getTracerProvider() as ProxyTracerProvider;

/** The API does not say which context manager is registered, so this sends a context through and sees who has it. */
function contextIsKeptBy(manager: Pick<ContextManager, "active">): boolean {
  const probe = ROOT_CONTEXT.setValue(Symbol(), true);
  return context.with(probe, () => manager.active() === probe);
}

interface SdkProvider {
  addSpanProcessor?(processor: unknown): void;
  _activeSpanProcessor?: { _spanProcessors?: unknown[] };
}

const joinedProviders = new WeakSet<object>();

/** Since version 2 the SDK takes processors only in its constructor, which leaves its private list as the way in. */
function join(provider: object): boolean {
  if (joinedProviders.has(provider)) return true;
  const sdk: SdkProvider = provider;
  if (sdk.addSpanProcessor) sdk.addSpanProcessor(spanProcessor());
  else if (sdk._activeSpanProcessor?._spanProcessors) sdk._activeSpanProcessor._spanProcessors.push(spanProcessor());
  else return false;
  joinedProviders.add(provider);
  return true;
}

const storage = new AsyncLocalStorage<Context>();

const ownContextManager: ContextManager = {
  active: () => storage.getStore() ?? ROOT_CONTEXT,
  with: (active, work, self, ...args) => storage.run(active, () => work.apply(self, args)),
  bind(active, target) {
    if (typeof target !== "function") return target;
    return new Proxy(target, { apply: (work, self, args) => storage.run(active, () => work.apply(self, args)) });
  },
  enable: () => ownContextManager,
  disable() {
    storage.disable();
    return ownContextManager;
  },
};
