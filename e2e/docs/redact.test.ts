import ts from "typescript";
import { expect, test } from "vitest";
import { pageAt } from "./pages.js";

test("the guide's redact hook hides addresses in text and in arguments, which stay JSON", async () => {
  const { code } = pageAt("docs/production.md").blocks.find((block) => block.code.startsWith("// redact.ts"));
  const { outputText } = ts.transpileModule(code, { compilerOptions: { module: ts.ModuleKind.ESNext } });
  const { default: redact } = await import(`data:text/javascript,${encodeURIComponent(outputText)}`);
  const message = (address) => ({
    role: "assistant",
    content: `To ${address}`,
    tool_calls: [
      { id: "1", function: { name: "send", arguments: JSON.stringify({ lines: [`Hi,\n${address}`], n: 1 }) } },
    ],
  });
  expect(redact(message("ada@x.com"))).toEqual(message("[email]"));
});
