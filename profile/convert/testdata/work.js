function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function garbage() { return Array.from({ length: 200000 }, (_, i) => ({ i })).length; }
fib(32);
setTimeout(garbage, 30);
