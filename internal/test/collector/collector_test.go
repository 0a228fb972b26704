package collector

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/consumer/xconsumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/collector/receiver/xreceiver"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/live"
	"github.com/fxprof/fxprof/profile/otlpconv"
)

// startReceiver returns the URL of the real receiver, with its default limits, on loopback.
func startReceiver(t *testing.T, consume xconsumer.ConsumeProfilesFunc) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	testenv.Must(t, free.Close())
	factory := otlpreceiver.NewFactory().(xreceiver.Factory)
	config := factory.CreateDefaultConfig()
	testenv.Must(t, confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": free.Addr().String()}).Unmarshal(config))
	next, err := xconsumer.NewProfiles(consume)
	testenv.Must(t, err)
	receiver, err := factory.CreateProfiles(t.Context(), receivertest.NewNopSettings(factory.Type()), config, next)
	testenv.Must(t, err)
	testenv.Must(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { testenv.Must(t, receiver.Shutdown(context.Background())) })
	return "http://" + free.Addr().String()
}

func send(t *testing.T, url string, p *profile.Profile) error {
	sender, err := otlpconv.NewSender(url, otlpconv.SenderOptions{Dir: t.TempDir()})
	testenv.Must(t, err)
	testenv.Must(t, sender.Send(p))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	return sender.Close(ctx)
}

// A key is what totals are kept by.
type key struct {
	sampleType, route, stack string
	pid                      int
}

// theirTotals reads with the collector's types alone.
func theirTotals(messages ...pprofile.Profiles) map[key]int64 {
	totals := map[key]int64{}
	for _, m := range messages {
		for _, r := range m.ResourceProfiles().All() {
			pid, _ := r.Resource().Attributes().Get("process.pid")
			for _, p := range r.ScopeProfiles().At(0).Profiles().All() {
				for _, s := range p.Samples().All() {
					k := describe(m.Dictionary(), s)
					k.sampleType, k.pid = m.Dictionary().StringTable().At(int(p.SampleType().TypeStrindex())), int(pid.Int())
					for _, value := range s.Values().All() {
						totals[k] += value
					}
					if s.Values().Len() == 0 {
						totals[k] += int64(s.TimestampsUnixNano().Len())
					}
				}
			}
		}
	}
	return totals
}

func describe(d pprofile.ProfilesDictionary, s pprofile.Sample) (k key) {
	var names []string
	for _, l := range d.StackTable().At(int(s.StackIndex())).LocationIndices().All() {
		for _, line := range d.LocationTable().At(int(l)).Lines().All() {
			names = append(names, d.StringTable().At(int(d.FunctionTable().At(int(line.FunctionIndex())).NameStrindex())))
		}
	}
	slices.Reverse(names)
	k.stack = strings.Join(names, ";")
	for _, i := range s.AttributeIndices().All() {
		if a := d.AttributeTable().At(int(i)); d.StringTable().At(int(a.KeyStrindex())) == "route" {
			k.route = a.Value().Str()
		}
	}
	return k
}

func ourTotals(p *profile.Profile) map[key]int64 {
	totals := map[key]int64{}
	for th := range p.Threads() {
		for s := range th.Samples() {
			k := key{sampleType: th.SampleType().Name, stack: profiletest.Folded(p, s.Stack), pid: th.Process().PID()}
			for l := range p.Labels(s.Labels) {
				if l.Key == "route" {
					k.route = l.Text
				}
			}
			totals[k] += int64(s.Weight*th.SampleType().PerWeight() + 0.5)
			if s.CPU > 0 {
				k.sampleType = "cpu"
				totals[k] += int64(s.CPU)
			}
		}
	}
	return totals
}

// expectToRead reads messages in both forms of the collector's file exporter.
func expectToRead(t *testing.T, messages ...pprofile.Profiles) (last *profile.Profile) {
	want := theirTotals(messages...) // before marshalling moves the keys of attributes to the dictionary
	var lines, sized []byte
	for _, m := range messages {
		text, err := new(pprofile.JSONMarshaler).MarshalProfiles(m)
		testenv.Must(t, err)
		encoded, err := new(pprofile.ProtoMarshaler).MarshalProfiles(m)
		testenv.Must(t, err)
		lines = append(append(lines, text...), '\n')
		sized = append(binary.BigEndian.AppendUint32(sized, uint32(len(encoded))), encoded...)
	}
	for _, file := range [][]byte{sized, lines} {
		p, err := otlpconv.Read(bytes.NewReader(file), otlpconv.Options{})
		testenv.Must(t, err)
		testenv.Equal(t, "totals", ourTotals(p), want)
		last = p
	}
	return last
}

func TestARealRecordingThereAndBack(t *testing.T) {
	recording, err := live.Start()
	testenv.Must(t, err)
	for _, route := range []string{"/cart", "/pay"} {
		pprof.Do(t.Context(), pprof.Labels("route", route), func(context.Context) { profiletest.Spin(200 * time.Millisecond) })
	}
	p, err := recording.Stop()
	testenv.Must(t, err)

	var sink consumertest.ProfilesSink
	var attempts atomic.Int32
	testenv.Must(t, send(t, startReceiver(t, func(ctx context.Context, m pprofile.Profiles) error {
		if attempts.Add(1) == 1 {
			return errors.New("the back end is busy")
		}
		return sink.ConsumeProfiles(ctx, m)
	}), p))
	got := theirTotals(sink.AllProfiles()...)
	testenv.Equal(t, "totals", got, ourTotals(p))
	for _, part := range []string{"{samples ", "{cpu ", "{time ", "/cart", "/pay", "profiletest.Spin"} {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q did not arrive", part)
		}
	}
	expectToRead(t, sink.AllProfiles()...)
}

func TestMoreThanTheReceiverTakesAtOnce(t *testing.T) {
	const samples = 1_500_000 // which take 28 MiB
	p := profile.New(profile.Options{Start: time.Now()})
	th := p.AddProcess("server", 7, 0).AddThread("main", 7, 0)
	for i := range samples {
		th.AddSample(time.Duration(i)*time.Millisecond, profile.Stack{}, time.Millisecond)
	}
	var sink consumertest.ProfilesSink
	testenv.Must(t, send(t, startReceiver(t, sink.ConsumeProfiles), p))
	testenv.Equal(t, "totals", theirTotals(sink.AllProfiles()...), map[key]int64{{sampleType: "samples", pid: 7}: samples, {sampleType: "cpu", pid: 7}: samples * 1e6})
}

func TestTheReceiversReasonIsShown(t *testing.T) {
	p := profile.New(profile.Options{})
	p.AddProcess("server", 7, 0).AddThread("main", 7, 0).AddSample(0, profile.Stack{}, 0)
	url := startReceiver(t, func(context.Context, pprofile.Profiles) error {
		return consumererror.NewPermanent(errors.New("no such tenant"))
	})
	testenv.ErrorHas(t, send(t, url, p), "no such tenant")
}

func TestWhatTheCollectorsTypesMake(t *testing.T) {
	m := pprofile.NewProfiles()
	d := m.Dictionary()
	d.StringTable().Append("", "samples", "count", "main", "work", "route")
	d.MappingTable().AppendEmpty()
	d.StackTable().AppendEmpty()
	d.StackTable().AppendEmpty().LocationIndices().Append(2, 1)
	d.LocationTable().AppendEmpty()
	d.FunctionTable().AppendEmpty()
	for i := range int32(2) {
		d.FunctionTable().AppendEmpty().SetNameStrindex(3 + i)
		d.LocationTable().AppendEmpty().Lines().AppendEmpty().SetFunctionIndex(1 + i)
	}
	d.AttributeTable().AppendEmpty()
	route := d.AttributeTable().AppendEmpty()
	route.SetKeyStrindex(5)
	route.Value().SetStr("/cart")
	d.LinkTable().AppendEmpty()
	link := d.LinkTable().AppendEmpty()
	link.SetTraceID(pcommon.TraceID{0: 0xab, 15: 1})
	link.SetSpanID(pcommon.SpanID{0: 0xcd, 7: 2})
	r := m.ResourceProfiles().AppendEmpty()
	r.Resource().Attributes().PutInt("process.pid", 7)
	p := r.ScopeProfiles().AppendEmpty().Profiles().AppendEmpty()
	p.SampleType().SetTypeStrindex(1)
	p.SampleType().SetUnitStrindex(2)
	s := p.Samples().AppendEmpty()
	s.SetStackIndex(1)
	s.SetLinkIndex(1)
	s.AttributeIndices().Append(1)
	s.TimestampsUnixNano().Append(1_800_000_000_000_000_001, 1_800_000_000_050_000_000)

	testenv.Equal(t, "their totals", theirTotals(m), map[key]int64{{"samples", "/cart", "main;work", 7}: 2})
	got := expectToRead(t, m)
	first := slices.Collect(profiletest.Threads(got)[0].Samples())[0]
	testenv.Equal(t, "time", got.Options().Start.Add(first.Time).UnixNano(), 1_800_000_000_000_000_001)
	testenv.Equal(t, "labels", slices.Collect(got.Labels(first.Labels)), []profile.Label{
		{Key: "route", Text: "/cart"}, {Key: "span_id", Text: "cd00000000000002"}, {Key: "trace_id", Text: "ab000000000000000000000000000001"},
	})
}
