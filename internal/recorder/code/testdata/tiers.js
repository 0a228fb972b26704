function light(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s }
function heavy(n) {
  let s = 1;
  for (let i = 0; i < n; i++) s = (s * 33 + i) | 0;
  return s;
}
const work = [() => light(2e4), () => heavy(6e4)];
while (process.cpuUsage().user < 700e3) for (const f of work) f();
