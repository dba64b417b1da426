package console

import (
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

const maxNote = 2000 // characters

// markForm is what a form sends back. Subject is all that its reader was shown, so a mark covers no more than
// that, however long the page stood open. Seal binds it to that reader, so no other site can make such a form.
type markForm struct {
	Subject, Seal string
	// Unnamed says that the token has no holder's name, so the form needs one. Name is the last that was typed.
	Unnamed bool
	Name    string
}

// markForm is zero for one who may only read.
func (v *visit) markForm(subject review.Subject) markForm {
	if !v.MayReview() {
		return markForm{}
	}
	text, _ := json.Marshal(subject) // every field encodes
	form := markForm{Subject: base64.RawURLEncoding.EncodeToString(text), Unnamed: v.Reader() == ""}
	form.Seal = v.sealOf(form.Subject)
	if name := v.console.typedName.Load(); name != nil {
		form.Name = *name
	}
	return form
}

func (v *visit) sealOf(subject string) string {
	who := readerOf(v.r)
	return v.console.tokens.sign("mark", fmt.Sprintf("%q %q %s", who.token, who.name, subject))
}

// mark records a reviewer's word, and leads back to the review.
func (v *visit) mark() error {
	if err := v.checkReviewer(); err != nil {
		v.console.readings.refuse(recordOf(v.r), "Is refused a mark in the console: "+err.Error()+".")
		return problem{http.StatusForbidden, "Nothing was recorded: " + err.Error() + "."}
	}
	judgement, err := v.readJudgement()
	if err != nil {
		return err
	}
	rec := recordOf(v.r)
	if rec.User == "" {
		rec.Person = present.Line(strings.TrimSpace(v.r.PostFormValue("name")))
		if rec.Person == "" || len(rec.Person) > maxUserName {
			return badRequest("Nothing was recorded: give your name, in at most %d bytes.", maxUserName)
		}
		v.console.typedName.Store(new(rec.Person))
	}
	rec.Event = audit.EventReview
	rec.Outcome = audit.OutcomeOK
	rec.Explanation = sentenceOf(judgement)
	rec.Detail, _ = json.Marshal(judgement) // every field encodes
	if err := v.console.readings.write(rec); err != nil {
		return problem{http.StatusServiceUnavailable, "The mark may not have been recorded: " + err.Error()}
	}
	address := "/review?day=" + judgement.Day
	if m, _ := review.MarkOf(rec, ""); v.console.keepMark(m) {
		address += "&kept=true"
	}
	if judgement.Finding == "" {
		v.redirect(address + "#sign-off")
	} else {
		v.redirect(address + "#f-" + judgement.Finding)
	}
	return nil
}

func (v *visit) checkReviewer() error {
	site := v.r.Header.Get("Sec-Fetch-Site")
	seal := v.sealOf(v.r.PostFormValue("subject"))
	switch {
	case !v.MayReview():
		return errors.New("only those in console.reviewers may review")
	case site != "" && site != "same-origin":
		return errors.New("the form was sent from another site")
	case !hmac.Equal([]byte(v.r.PostFormValue("seal")), []byte(seal)):
		return errors.New("the form is not one that this run of the console gave to this reader, so load the page again")
	}
	return nil
}

func (v *visit) readJudgement() (j review.Judgement, err error) {
	text, err := base64.RawURLEncoding.DecodeString(v.r.PostFormValue("subject"))
	if err == nil {
		err = json.Unmarshal(text, &j.Subject)
	}
	if err != nil {
		return j, badRequest("The form cannot be read: %v.", err)
	}
	j.Verdict = review.Verdict(v.r.PostFormValue("verdict"))
	fitsFinding := j.Finding != "" && (j.Verdict == review.Expected || j.Verdict == review.NeedsAction)
	if !fitsFinding && (j.Finding != "" || j.Verdict != review.SignedOff) {
		return j, badRequest("verdict is %.80q: want expected or needs_action, or for a day signed_off.", j.Verdict)
	}
	note := strings.ReplaceAll(strings.TrimSpace(v.r.PostFormValue("note")), "\r\n", "\n")
	if utf8.RuneCountInString(note) > maxNote {
		return j, badRequest("Nothing was recorded: a note has at most %d characters.", maxNote)
	}
	j.Note = v.maskText(strings.ToValidUTF8(note, "?"))
	return j, nil
}

func sentenceOf(j review.Judgement) string {
	sentence := "Signs off " + j.Day + present.Leaving(j.Tally) + "."
	if j.Finding != "" {
		verdict := map[review.Verdict]string{review.Expected: "expected", review.NeedsAction: "needing action"}
		about := strings.TrimSuffix(j.About, ".")
		sentence = fmt.Sprintf("Marks a finding of %s as %s (%s).", j.Day, verdict[j.Verdict], about)
	}
	if j.Note != "" {
		sentence += " Note: " + j.Note
	}
	return sentence
}
