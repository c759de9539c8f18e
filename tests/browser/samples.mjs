// What agents send, and a stand-in for the reviewer's model.

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";

export const QUESTIONS = {
  questions: [
    {
      question: "Which database should the shop use?",
      header: "Database",
      multiSelect: false,
      options: [
        {
          label: "Postgres",
          description: "Needs a server, and takes many writers",
          preview: "DATABASE_URL=postgres://localhost/shop",
        },
        { label: "SQLite", description: "One file, and nothing to run" },
      ],
    },
    {
      question: "Which checks should run before a merge?",
      header: "Checks",
      multiSelect: true,
      options: [
        { label: "Lint, strict", description: "Warnings fail the build" },
        { label: 'Tests "ß"', description: "Unit and end-to-end" },
        { label: "Docs", description: "Links and examples" },
      ],
    },
  ],
};

export const PLAN = {
  plan: `# Move invoices to their own table

Invoices live in \`orders.extra\` as JSON, so they **cannot be indexed**.

## Steps

1. Add the table, with a key to \`orders\`.
2. Backfill in batches of 1,000, as [the manual](https://example.com/batches) advises.
3. Drop the old column.

\`\`\`sql
CREATE TABLE invoices (id bigint PRIMARY KEY, order_id bigint REFERENCES orders);
\`\`\`

| Step | Locks | Time |
|:--|:--|--:|
| Add | none | 1 s |
| Backfill | rows | 4 min |

- [x] Tried on a copy
- [ ] Told the team
`,
};

/** With a wide table and a diagram, and many screens long on a phone. */
export const LONG_PLAN = {
  plan: `${PLAN.plan}
| Migration | Owner | Locks | Rollback | Estimate | What could go wrong |
|---|---|---|---|---|---|
| create_invoices | Payments | Nothing | Automatic | 1 second | The name is taken by a view |
| drop_orders_extra | Platform | Everything | Irreversible | 40 seconds | A report still reads the old column |

\`\`\`
+----------+      +--------------------+      +------------+      +-----------+
|  orders  | ---> | backfill (batches) | ---> |  invoices  | ---> |  reports  |
+----------+      +--------------------+      +------------+      +-----------+
\`\`\`

${"Each batch is checked against the old column before the next one starts.\n\n".repeat(30)}`,
};

/** Configures a reviewer, which is silent but for one opinion, given through the returned function. */
export async function reviewer(world) {
  const server = http.createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  fs.appendFileSync(
    `${world.state}/config.toml`,
    `\n[reviewer]\napi = "openai"\nurl = "${url}"\nmodel = "m"\nrole = "advise"\ntimeout = "30m"\n`,
  );
  const consulted = once(server, "request");
  return async (opinion) => {
    const [request, response] = await consulted;
    await once(request.resume(), "end");
    response.setHeader("connection", "close");
    response.end(
      JSON.stringify({ choices: [{ message: { role: "assistant", content: JSON.stringify(opinion) } }] }),
    );
  };
}
