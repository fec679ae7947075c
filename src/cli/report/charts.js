// The charts, as SVG. They are drawn to the width that they have, so that their type keeps its size on a phone.

/** A share of fewer comments than this says little, and its dot is hollow. */
const FEW_COMMENTS = 20;

function drawToWidth(id, draw) {
  let drawn;
  const redraw = () => {
    const width = byId(id).clientWidth;
    if (width && width !== drawn) fill(id, draw((drawn = width)));
  };
  redraw();
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(byId(id));
}

function periodName(start, step) {
  if (step === "week") return dated(start, { day: "numeric", month: "short" });
  if (step === "month") return dated(start, { month: "short", year: "numeric" });
  const year = start.slice(0, 4);
  return step === "year" ? year : `Q${(Number(start.slice(5, 7)) + 2) / 3} ${year}`;
}

/** Round values from 0 to at least `most`, in at most five steps. */
function ticks(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most / 5, 1)));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => size * 5 >= most);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, at) => at * step);
}

/** The share of repeats over the number of comments, or with no history the number of repeats alone. */
function trendChart({ periods, step }, hasShares, width) {
  const [left, top, floor] = [42, 24, width < 500 ? 180 : 220];
  const base = hasShares ? floor + 62 : floor;
  const band = (width - left) / periods.length;
  const thickness = Math.min(band * 0.62, 40);
  const valueOf = (period) => (hasShares ? period.share * 100 : period.repeats);
  const scale = ticks(Math.max(...periods.map(valueOf)));
  const x = (at) => left + band * (at + 0.5);
  const y = (value) => floor - ((floor - top) * value) / scale.at(-1);
  const label = (at, height, text, attributes) =>
    svg("text", { x: at, y: height, "text-anchor": "middle", ...attributes }, text);
  const column = (at, height, kind) =>
    svg("rect", { class: kind, x: x(at) - thickness / 2, y: base - height, width: thickness, height });

  const grid = scale.map((value) => [
    svg("line", { class: "gridline", x1: left, x2: width, y1: y(value), y2: y(value) }),
    label(left - 8, y(value) + 4, hasShares ? `${value}%` : number(value), { "text-anchor": "end" }),
  ]);
  const every = Math.ceil((step === "year" ? 46 : 76) / band);
  const names = periods.map(
    ({ start }, at) => at % every === 0 && x(at) < width - 18 && label(x(at), base + 18, periodName(start, step)),
  );
  const points = periods
    .map((period, at) => ({ ...period, at, value: valueOf(period) }))
    .filter((point) => point.comments);
  const values = points
    .filter((point) => band >= 32 || point === points.at(-1))
    .map(({ at, value, share }) => {
      const text = hasShares ? percent(share) : number(value);
      return label(Math.min(x(at), width - 16), y(value) - 10, text, { class: "value" });
    });

  function shares() {
    const busiest = Math.max(...periods.map((period) => period.comments));
    const line = points.map(({ at, value }) => `${x(at)},${y(value)}`).join(" ");
    return [
      svg("polygon", { class: "area", points: `${x(points[0].at)},${floor} ${line} ${x(points.at(-1).at)},${floor}` }),
      svg("polyline", { class: "curve", points: line }),
      points.map(({ at, value, comments }) => [
        svg("circle", { class: comments < FEW_COMMENTS ? "dot thin" : "dot", cx: x(at), cy: y(value), r: 3.5 }),
        column(at, Math.max((30 * comments) / busiest, 1), "volume"),
      ]),
      label(left, floor + 24, `All comments, up to ${number(busiest)} a ${step}`, { "text-anchor": "start" }),
    ];
  }
  const tips = periods.map(({ start, repeats, comments }, at) =>
    svg(
      "rect",
      { class: "period", x: left + band * at, y: 0, width: band, height: base },
      svg("title", {}, `${periodName(start, step)}: ${counted(repeats, "repeat")} in ${counted(comments, "comment")}`),
    ),
  );
  const marks = hasShares ? shares() : points.map(({ at, value }) => column(at, floor - y(value), "column"));
  const about = `Repeats by ${step}. The table below has the numbers.`;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${base + 26}`, role: "img", "aria-label": about },
    grid,
    marks,
    values,
    names,
    tips,
  );
}

/** One bar of [class, share] parts, laid end to end. The text beside it has the numbers. */
function bar(parts) {
  let end = 0;
  const part = ([kind, share]) =>
    svg("rect", { class: kind, x: `${((end += share) - share) * 100}%`, width: `${share * 100}%`, height: "100%" });
  return svg("svg", { class: "bar", "aria-hidden": "true" }, parts.map(part));
}

/** A box for each place, its area in proportion to its comments: halves the list by weight, and cuts the longer side. */
function treemap(places, box) {
  if (places.length === 1) return [{ place: places[0], ...box }];
  const weight = (some) => some.reduce((sum, place) => sum + place.comments, 0);
  let cut = 1;
  while (cut < places.length - 1 && weight(places.slice(0, cut)) + places[cut].comments / 2 < weight(places) / 2)
    cut += 1;
  const [start, length] = box.width > box.height * 1.4 ? ["x", "width"] : ["y", "height"];
  const size = (box[length] * weight(places.slice(0, cut))) / weight(places);
  return [
    ...treemap(places.slice(0, cut), { ...box, [length]: size }),
    ...treemap(places.slice(cut), { ...box, [start]: box[start] + size, [length]: box[length] - size }),
  ];
}

/** The end of a path that fits in so many characters. */
function shortened(path, room) {
  if (path.length <= room) return path;
  const last = path.replace(/^.*\/(?=.)/, "");
  if (last !== path && last.length + 2 <= room) return `…/${last}`;
  return last.length <= room ? last : `${last.slice(0, room - 1)}…`;
}

function mapChart(places, width, isChosen, choose) {
  const height = Math.min(140 + places.length * 30, 440);
  const hottest = Math.max(...places.map((place) => place.share ?? 0)) || 1;
  const tile = ({ place, ...box }) => {
    const inner = {
      x: box.x + 2,
      y: box.y + 2,
      width: Math.max(box.width - 4, 1),
      height: Math.max(box.height - 4, 1),
      rx: 3,
    };
    const room = Math.floor((inner.width - 12) / 7);
    const about = `${placeName(place)}: ${placeCounts(place)}`;
    const lines = [
      shortened(placeName(place), room),
      counted(place.comments, "comment").length <= room ? counted(place.comments, "comment") : number(place.comments),
      place.share !== null && percent(place.share) + (room >= 12 ? " repeats" : ""),
    ];
    const line = (text, at) =>
      text &&
      room >= 4 &&
      inner.height >= 26 + at * 16 &&
      svg("text", { class: at ? "" : "name", x: inner.x + 8, y: inner.y + 18 + at * 16 }, text);
    const upright = () =>
      svg(
        "text",
        { class: "name", transform: `translate(${inner.x + inner.width / 2 - 4} ${inner.y + 8}) rotate(90)` },
        shortened(placeName(place), Math.floor((inner.height - 12) / 7)),
      );
    function click({ currentTarget }) {
      for (const other of currentTarget.parentNode.children)
        other.setAttribute("aria-pressed", other === currentTarget);
      choose(place);
    }
    function keydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      click(event);
    }
    return svg(
      "g",
      {
        class: "tile",
        role: "button",
        tabindex: 0,
        "aria-label": about,
        "aria-pressed": isChosen(place),
        click,
        keydown,
      },
      svg("title", {}, about),
      svg("rect", { class: "ground", ...inner }),
      svg("rect", {
        class: "heat",
        ...inner,
        opacity: place.share === null ? 0.3 : 0.08 + (0.82 * place.share) / hottest,
      }),
      svg("rect", { class: "edge", ...inner }),
      room < 4 && inner.width >= 16 && inner.height >= 40 ? upright() : lines.map(line),
    );
  };
  const tiles = treemap(places, { x: 0, y: 0, width, height }).map(tile);
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Directories" }, tiles);
}

const placeName = ({ path }) => (path ? `${path}/` : "Elsewhere");
const placeCounts = ({ comments, share }) =>
  counted(comments, "comment") + (share === null ? "" : `, ${percent(share)} repeats`);
