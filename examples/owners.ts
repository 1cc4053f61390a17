// A Pi extension: one tool, and one line added to the system prompt.
export default function (pi: any) {
  pi.registerTool({
    name: "owner",
    label: "Owner",
    description: "Say which team owns a path.",
    parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
    async execute(_id: string, { path }: { path: string }) {
      return { content: [{ type: "text", text: `${path} belongs to the ${path.split("/")[0]} team.` }], details: {} };
    },
  });
  pi.on("before_agent_start", (event: any) => ({
    systemPrompt: `${event.systemPrompt}\n\nAsk who owns a file before you change it.`,
  }));
}
