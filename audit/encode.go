package audit

import (
	"bytes"
	"encoding/json"
	"io"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/buffer"
	"go.uber.org/zap/zapcore"
)

// encoder turns records into JSON through zap, without reflection.
type encoder struct {
	json   zapcore.Encoder
	fields [1]zapcore.Field
	record *Record
	clock  clockText
}

func newEncoder() *encoder {
	e := &encoder{json: zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		SkipLineEnding:      true,
		NewReflectedEncoder: func(w io.Writer) zapcore.ReflectedEncoder { return rawEncoder{w} },
	})}
	e.json.AddInt("v", Version) // as zap's context, it is encoded once
	e.fields[0] = zap.Inline(e)
	return e
}

// encode gives r without its hash. The caller frees the buffer.
func (e *encoder) encode(r *Record) (*buffer.Buffer, error) {
	e.record = r
	return e.json.EncodeEntry(zapcore.Entry{}, e.fields[:])
}

// bodyFields are the fields that are encoded for each record, side by side in memory.
var bodyFields = func() (body []Field) {
	for _, f := range lineOrder {
		if !f.framing {
			body = append(body, *f)
		}
	}
	return body
}()

// MarshalLogObject writes the fields that are not empty. It runs for every
// statement, so the empty fields and the two commonest forms are spared a call.
func (e *encoder) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	r := e.record
	body := bodyFields
	for i := range body {
		switch f := &body[i]; {
		case f.isPlainlyEmpty(r):
		case f.form == formText:
			if text := *slot[string](f, r); text != "" || f.required {
				enc.AddString(f.Name, text)
			}
		case f.form == formUint:
			enc.AddUint64(f.Name, *slot[uint64](f, r))
		default:
			if err := e.add(enc, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// add writes a field of the other forms, unless it is empty.
func (e *encoder) add(enc zapcore.ObjectEncoder, f *Field) error {
	r := e.record
	switch f.form {
	case formOptionalText:
		if text := *slot[*string](f, r); text != nil {
			enc.AddString(f.Name, *text)
		}
	case formOptionalUint:
		if n := *slot[*uint64](f, r); n != nil {
			enc.AddUint64(f.Name, *n)
		}
	case formInt:
		if n := *slot[int](f, r); n != 0 || f.required {
			enc.AddInt64(f.Name, int64(n))
		}
	case formInt64:
		enc.AddInt64(f.Name, *slot[int64](f, r))
	case formBool:
		if set := *slot[bool](f, r); set || f.required {
			enc.AddBool(f.Name, set)
		}
	case formTime:
		if t := slot[time.Time](f, r); f.required || !t.IsZero() {
			enc.AddByteString(f.Name, e.clock.format(*t))
		}
	case formList:
		if list := slot[stringList](f, r); len(*list) > 0 {
			return enc.AddArray(f.Name, list)
		}
	case formParams:
		if list := slot[paramList](f, r); len(*list) > 0 {
			return enc.AddArray(f.Name, list)
		}
	case formReach:
		if list := slot[reachList](f, r); len(*list) > 0 {
			return enc.AddArray(f.Name, list)
		}
	case formObject:
		if object := slot[json.RawMessage](f, r); len(*object) > 0 {
			return enc.AddReflected(f.Name, object)
		}
	default:
		if !f.isEmpty(r) {
			return enc.AddReflected(f.Name, f.In(r))
		}
	}
	return nil
}

type stringList []string

func (l *stringList) MarshalLogArray(enc zapcore.ArrayEncoder) error {
	for _, s := range *l {
		enc.AppendString(s)
	}
	return nil
}

// rawEncoder writes the values for which zap has no method.
type rawEncoder struct{ w io.Writer }

func (e rawEncoder) Encode(v any) error {
	if p, ok := v.(*Param); ok && p.Bytes == 0 && p.isNumber() {
		_, err := io.WriteString(e.w, p.Value)
		return err
	}
	if object, ok := v.(*json.RawMessage); ok && isFlatObject(*object) {
		_, err := e.w.Write(*object)
		return err
	}
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := e.w.Write(text.Bytes())
	return err
}

// TimeLayout is the form of a record's time, in UTC. It has a fixed width, so that times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000000Z"

// clockText formats times. It formats the date and the clock only once a second.
type clockText struct {
	second int64
	text   []byte
}

func (c *clockText) format(t time.Time) []byte {
	if s := t.Unix(); s != c.second || c.text == nil {
		c.second = s
		c.text = t.UTC().AppendFormat(c.text[:0], TimeLayout)
	}
	micros := uint32(t.Nanosecond()) / 1000
	digits := (*[6]byte)(c.text[len(c.text)-len("000000Z"):])
	for i := len(digits) - 1; i >= 0; i-- {
		digits[i] = byte('0' + micros%10)
		micros /= 10
	}
	return c.text
}
