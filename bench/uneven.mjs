// Records that are shaped like public data, and unlike the flat and regular orders. Each `make` gives
// the key and the number that the job sums, and the record's text. `key` and `number` say where those are.
import { below } from "./random.mjs";

const pick = (choices) => choices[below(choices.length)];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** A number that takes 16 or 17 digits to write. */
const longDecimal = (from, span) => from + (span * (below(2 ** 30) + below(2 ** 30) / 2 ** 30)) / 2 ** 30;
const hex = (length) => times(length, () => below(16).toString(16)).join("");
const time = (id) => new Date(1767225600000 + id * 1000).toISOString().replace(".000", "");

const WORDS =
  "fix build release water street noise north request update light parking review broken the of main".split(
    " ",
  );
const SCRIPTS = [
  "garden table",
  "mesa de jardín",
  "садовый стол",
  "庭のテーブル",
  "طاولة حديقة",
  "花园桌子",
  "τραπέζι κήπου",
];
const words = (count) => times(count, () => pick(WORDS)).join(" ");
/** Names of 15 to 40 bytes. */
const phrases = (count) =>
  times(count, (n) =>
    `${WORDS[n % 16]} ${WORDS[(n * 7 + 3) % 16]} service area ${n}`.padEnd(15 + (n % 26), "."),
  );

const LINKS = "followers following gists starred subscriptions repos events".split(" ");
function user() {
  const login = `user-${below(400)}`;
  const links = LINKS.map((name) => [`${name}_url`, `https://api.example.org/users/${login}/${name}`]);
  return {
    login,
    id: below(1e8),
    node_id: hex(20),
    ...Object.fromEntries(links),
    type: "User",
    site_admin: false,
  };
}

const label = () => ({
  id: below(1e9),
  name: words(2),
  color: hex(6),
  default: below(2) === 0,
  description: below(2) ? null : words(6),
});
const commit = () => ({
  id: hex(40),
  message: `${words(6)}\n\n${words(below(30))}${below(20) ? "" : ` "${pick(SCRIPTS)}"`}`,
  author: { name: words(2), account: user() },
  files: times(below(4), () => ({
    path: `src/${pick(WORDS)}.ts`,
    lines: { added: below(99), removed: below(99) },
  })),
});
const PARTS = {
  issue: () => ({
    number: below(9999),
    title: words(8),
    user: user(),
    labels: times(below(5), label),
    body: words(below(300)),
  }),
  commits: () => times(1 + below(12), commit),
  reviewers: () => times(below(6), user),
  comment: () => ({
    id: below(1e9),
    user: user(),
    body: words(below(200)),
    reactions: { total: below(9), "+1": below(9) },
  }),
  installation: () => ({
    id: below(1e7),
    permissions: Object.fromEntries(WORDS.map((word) => [word, pick(["read", "write"])])),
  }),
};

function event(id) {
  const kind = below(40);
  const parts = Object.entries(PARTS).filter((_, index) => (kind >> index) & 1 && below(8) > 0);
  const links = WORDS.map((word) => [
    `${word}_url`,
    `https://api.example.org/repos/team/project/${word}{/id}`,
  ]);
  const repository = {
    id: below(1e8),
    name: words(1),
    owner: user(),
    ...Object.fromEntries(links),
    size: below(1e5),
    license: null,
  };
  const sender = user();
  const record = {
    action: `kind_${kind}`,
    at: time(id),
    ...Object.fromEntries(parts.map(([name, make]) => [name, make()])),
    repository,
    sender,
  };
  return [sender.login, repository.size, `${JSON.stringify(record)}\n`];
}

const QUANTITIES = [
  "Air Temperature",
  "Wind Speed",
  "Wind Gust",
  "Rain Total",
  "Pressure hPa",
  "Solar Flux",
  "Soil Moisture",
  "Dew Point",
  "UV Index",
  "Battery Volts",
  "Snow Depth",
];
function measure(id) {
  const [station, humidity] = [`Station ${below(300)}`, below(1000) / 10];
  const readings = QUANTITIES.map((name) => [name, below(4) ? below(1e5) / 100 : null]);
  const record = {
    "Reading ID": id,
    "Taken At": time(id),
    "Station Name": station,
    ...Object.fromEntries(readings),
    "Relative Humidity": humidity,
    Remark: below(9) ? null : words(4),
  };
  return [station, humidity, `${JSON.stringify(record)}\n`];
}

function feature(id) {
  const [net, mag] = [pick(["ak", "ci", "hv", "nc", "nn", "us", "uw"]), below(700) / 100];
  const rest = times(21, (n) => [
    `${WORDS[n % 16]}${n}`,
    [() => below(1e4) / 100, () => words(2), () => (below(3) ? null : below(99))][n % 3](),
  ]);
  const properties = {
    mag,
    place: words(5),
    time: 1767225600000 + id * 1000,
    net,
    ...Object.fromEntries(rest),
  };
  const coordinates = [
    times(2 + below(8), () =>
      [below(36e7) / 1e6 - 180, below(18e7) / 1e6 - 90].map((degrees) => Number(degrees.toFixed(6))),
    ),
  ];
  return [
    net,
    mag,
    `${id ? ",\n" : ""}${JSON.stringify({ type: "Feature", properties, geometry: { type: "Polygon", coordinates }, id: net + id })}`,
  ];
}

function point() {
  const [zone, latitude] = [`z${below(120)}`, longDecimal(40, 2)];
  return [zone, latitude, `${below(999)},${zone},${latitude},${longDecimal(-75, 2)}\n`];
}

const [AGENCIES, PROBLEMS, STREETS] = [phrases(30), phrases(450), phrases(6000)];
function report(id) {
  const [problem, hours] = [pick(PROBLEMS), below(5000)];
  const cells = [
    id,
    time(id),
    pick(AGENCIES),
    problem,
    pick(PROBLEMS),
    1e4 + below(300),
    pick(STREETS),
    pick(STREETS),
    pick(AGENCIES),
  ];
  return [
    problem,
    hours,
    `${cells},${pick(["Open", "Closed", "Pending"])},${below(3) ? "" : `"${words(3)}, ${words(2)}"`},${hours},${below(9)},${pick(AGENCIES)}\n`,
  ];
}

function item(id) {
  const [brand, stock] = [`${pick(SCRIPTS)} ${below(20)}`, below(900)];
  const children = times(48, (n) => {
    const name = WORDS[n % 16];
    return n % 3
      ? `<${name} lang="l${below(30)}">${pick(SCRIPTS)} ${below(99)}</${name}>`
      : `<${name} code="${hex(3)}" unit="cm">${below(999)}</${name}>`;
  });
  children.splice(
    20,
    0,
    `<brand>${brand}</brand>`,
    `<stock depot="${below(9)}">${stock}</stock>${id % 10 ? "" : "<!-- to be checked -->"}`,
  );
  return [brand, stock, `  <item id="${id}">\n    ${children.join("\n    ")}\n  </item>\n`];
}

export const UNEVEN = {
  "events.jsonl": { make: event, key: "sender.login", number: "repository.size" },
  "measures.jsonl": { make: measure, key: "Station Name", number: "Relative Humidity" },
  "features.json": { make: feature, head: "[", tail: "]", key: "properties.net", number: "properties.mag" },
  "points.csv": { make: point, head: "id,zone,latitude,longitude\n", key: "zone", number: "latitude" },
  "reports.csv": {
    make: report,
    head: "id,created,agency,problem,detail,zip,street,cross_street,district,status,remark,hours,visits,office\n",
    key: "problem",
    number: "hours",
  },
  "catalogue.xml": {
    make: item,
    head: "<catalogue>\n",
    tail: "</catalogue>\n",
    tag: "item",
    key: "brand",
    number: "stock",
  },
};
