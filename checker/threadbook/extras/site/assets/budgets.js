// The Budgets view: how full each budget is, and how that has changed.

function chart({ name, points, unit }) {
  const [width, height] = [400, 120];
  const top = Math.max(1, ...points.flatMap((point) => point.slice(1))) * 1.08;
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const x = (position) => ((width * (position - first)) / (last - first)).toFixed(1);
  const y = (value) => (height - (height * value) / top).toFixed(1);
  const line = (column) => points.map((point) => `${x(point[0])},${y(point[column])}`).join(" ");
  const peak = points.reduce((best, point) => (point[1] >= best[1] ? point : best));
  const label = `${name}: from ${formatNumber(points[0][1])} to ${formatNumber(points.at(-1)[1])} ${unit}`;
  const hover = ([position, used], index) => {
    const from = index ? (Number(x(points[index - 1][0])) + Number(x(position))) / 2 : 0;
    const title = svg("title", {}, `${positionName(position)}: ${formatNumber(used)} ${unit}`);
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
    el("div.ends", {}, [positionName(first), `peak ${formatNumber(peak[1])}`, positionName(last)].map((text) => el("small", {}, text))),
  ];
}

function budgetCard(budget) {
  const { name, used, limit, unit, estimate, points } = budget;
  const over = unit === "bytes" ? used >= limit : used > limit;
  const level = over ? "error" : used >= 0.85 * limit ? "warning" : "active";
  const title = recordsByPath.has(name) ? recordLink(name, name) : capitalize(name);
  const share = `${Math.floor((100 * used) / limit)}%${{ error: ", too large", warning: ", nearly full" }[level] ?? ""}`;
  return el(
    `section.budget.card.${level}`,
    {},
    el("header", {}, el("h3", {}, title), el(`span.tag.${level}`, {}, share)),
    el("p.quiet", {}, el("strong", {}, formatNumber(used)), ` of ${formatNumber(limit)} ${unit}`, estimate && ", estimated"),
    points.length > 1 ? chart(budget) : el("div.bar", {}, el("span", { style: { width: `${Math.min(100, (100 * used) / limit)}%` } })),
  );
}

// The sort key: fullest first, but budgets that never changed and are not nearly full come last.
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
