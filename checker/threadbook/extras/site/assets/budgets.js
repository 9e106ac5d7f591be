// Each budget: how full it is, and how full it was.

function chart({ name, points, unit }) {
  const [width, height] = [400, 120];
  const top = Math.max(1, ...points.flatMap((point) => point.slice(1))) * 1.08;
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const x = (stop) => ((width * (stop - first)) / (last - first)).toFixed(1);
  const y = (value) => (height - (height * value) / top).toFixed(1);
  const line = (column) => points.map((point) => `${x(point[0])},${y(point[column])}`).join(" ");
  const peak = points.reduce((best, point) => (point[1] >= best[1] ? point : best));
  const label = `${name}: from ${figure(points[0][1])} to ${figure(points.at(-1)[1])} ${unit}`;
  const hover = ([stop, used], index) => {
    const from = index ? (Number(x(points[index - 1][0])) + Number(x(stop))) / 2 : 0;
    const title = svg("title", {}, `${stopName(stop)}: ${figure(used)} ${unit}`);
    return svg("rect", { x: from, width: width - from, height }, title);
  };
  return [
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("polygon", { points: `0,${height} ${line(1)} ${width},${height}` }),
      svg("polyline", { class: "limit", points: line(2) }),
      svg("polyline", { points: line(1) }),
      points.map(hover),
    ),
    el("div.ends", {}, [stopName(first), `peak ${figure(peak[1])}`, stopName(last)].map((it) => el("small", {}, it))),
  ];
}

function budgetCard(budget) {
  const { name, used, limit, unit, estimate, points } = budget;
  const over = unit === "bytes" ? used >= limit : used > limit;
  const level = over ? "error" : used >= 0.85 * limit ? "warning" : "active";
  const title = recordAt.has(name) ? recordLink(name, name) : capital(name);
  const share = `${Math.floor((100 * used) / limit)}%${{ error: ", too large", warning: ", nearly full" }[level] ?? ""}`;
  return el(
    `section.budget.card.${level}`,
    {},
    el("header", {}, el("h3", {}, title), el(`span.tag.${level}`, {}, share)),
    el("p.quiet", {}, el("strong", {}, figure(used)), ` of ${figure(limit)} ${unit}`, estimate && ", estimated"),
    points.length > 1 ? chart(budget) : el("div.bar", {}, el("span", { style: { width: `${Math.min(100, (100 * used) / limit)}%` } })),
  );
}

// The fullest first, but those that never changed and have room to spare come last.
function urgency({ used, limit, points }) {
  return used / limit + (used >= 0.85 * limit || points.some((point) => point[1] !== used));
}

views.budgets = {
  label: "Budgets",
  build: () => [
    heading("Budgets", "What every session reads must stay small. In a chart, the dashed line is the limit."),
    historyNote("earlier sizes are missing."),
    el("div.budgets", {}, book.budgets.toSorted((a, b) => urgency(b) - urgency(a)).map(budgetCard)),
  ],
};
